"""Programs for which a preload is not enough, or too much. test_julia.py has the real Julia."""

import shutil

import pytest
from harness import BUILD, FAKE, FORCED, OPENBLAS, assert_offloaded, build, run
from test_command import COMMAND, gpushim
from test_command_doctor import problems

SCRIPT = (BUILD / "gpushim.jl").resolve()
LOAD = f"--load={SCRIPT}"


def echo(path, as_script):
    if as_script:
        path.write_text('#!/bin/sh\necho "$@"')
    else:
        shutil.copyfile(shutil.which("echo"), path)
    path.chmod(0o755)
    return path


@pytest.mark.parametrize(
    ("name", "as_script", "is_julia"),
    [
        ("julia", True, True),
        ("julia-1.12", True, True),
        ("julia.sh", True, True),
        ("julia_set", True, False),
        ("julia", False, False),
    ],
)
def test_only_julia_is_given_the_script(name, as_script, is_julia, tmp_path):
    words = gpushim("run", echo(tmp_path / name, as_script), "a.jl").stdout.rstrip()
    assert words == (f"{LOAD} a.jl" if is_julia else "a.jl")


@pytest.mark.parametrize(
    ("typed", "given"),
    [
        ("a.jl -p 2", "--load={} a.jl -p 2"),
        ("--project -- -p", "--load={} --project -- -p"),
        ("-p 2 --project a.jl -e", "-p 2 --project {} a.jl -e"),
        ("+lts --threads 2 -qp2 -O -- a.jl", "+lts --threads 2 -qp2 -O -- {} a.jl"),
        ("--machine-file=hosts -", "--machine-file=hosts {} -"),
        ("--procs auto", "--procs auto {} -"),
        ("-p2 -E 1 x", "--eval=include(popfirst!(ARGS)) -p2 -E 1 {} x"),
        ("-p2 -m App x", "-p2 -m App x"),
    ],
)
def test_the_script_is_an_operand_only_if_julia_is_to_start_workers(typed, given, tmp_path):
    result = gpushim("run", echo(tmp_path / "julia", as_script=True), *typed.split(), stdin="")
    assert result.stdout == given.format(SCRIPT) + "\n"


def test_juliaups_launcher_gets_its_channel_first(tmp_path):
    (tmp_path / "juliaup").touch()
    (tmp_path / "julia").symlink_to(echo(tmp_path / "julialauncher", as_script=False))
    assert gpushim("run", "julia", "+lts", "a.jl", PATH=tmp_path).stdout == f"+lts {LOAD} a.jl\n"


def test_the_julia_command_prints_the_scripts_path_or_says_that_it_is_missing(tmp_path):
    assert gpushim("julia").stdout == f"{SCRIPT}\n"
    assert "gpushim run julia" in gpushim("julia", "a.jl", status=2).stderr
    assert "cannot find gpushim.jl" in run(shutil.copy(COMMAND, tmp_path), "julia", status=1).stderr


@pytest.fixture(scope="module")
def sanitized():
    return build("large_product.c", "-fsanitize=address", *OPENBLAS, compiler="gcc")


@pytest.mark.parametrize("launcher", [[], ["env"]])
def test_a_program_with_address_sanitizer_is_offloaded(sanitized, launcher):
    result = run(COMMAND, "run", *launcher, sanitized, preload=False, **FORCED, **FAKE)
    assert (result.numbers, result.stderr) == ([9], "")
    assert_offloaded(result, ["dgemm"])


def test_its_cublas_is_found_beside_the_library_although_it_wraps_dlopen(sanitized):
    result = run(
        COMMAND, "run", "--cuda-libraries=$ORIGIN/fake", sanitized, preload=False, **FORCED, **FAKE, LD_DEBUG="files"
    )
    assert_offloaded(result, ["dgemm"])
    assert f"file={BUILD.resolve()}/fake/libcublas.so" in result.stderr


def test_the_users_sanitizer_options_win(sanitized):
    result = gpushim("run", sanitized, ASAN_OPTIONS="exitcode=9:verify_asan_link_order=1", status=9)
    assert "does not come first" in result.stderr


def test_the_doctor_says_why_a_plain_preload_is_refused(sanitized):
    assert "does not come first" in run(sanitized, status=1).stderr
    text = gpushim("doctor", sanitized, **FAKE).stdout
    assert "built with AddressSanitizer" in text
    assert "BLAS calls reach gpushim" in text


def test_a_probe_for_a_name_that_no_cpu_library_has_is_named_and_the_remedies_work():
    prober = build("prober.c", *OPENBLAS)
    assert "no CPU library has dgemm_64_" in run(prober, status=127).stderr
    assert "probes for it with dlsym" in problems(prober)[0]
    wide = build("plain_blas.c", "-Ddgemm_=dgemm_64_", plugin=True)
    for result in run(prober, "libopenblas.so.0", **FORCED), run(prober, GPUSHIM_CPU_BLAS=wide, **FORCED):
        assert result.numbers == [9]
        assert_offloaded(result, ["dgemm"])
