"""Julia, from conda-forge."""

import json
import shutil

import pytest
from harness import BUILD, FAKE, FORCED, PROGRAMS, SHIM, assert_offloaded, assert_same_numbers, output, run
from test_command import COMMAND, gpushim

JULIA = BUILD / "julia/bin/julia"
pytestmark = [pytest.mark.big, pytest.mark.skipif(not JULIA.exists(), reason="tests/run --all needs micromamba for it")]

CLIENT = PROGRAMS / "client.jl"
STEMS = ["gemm", "getrf", "getrs", "getri", "potrf", "potrs", "geqp3", "geevx", "gesdd"]
ROUTINES = [precision + stem for precision in "dz" for stem in STEMS] + ["dsyrk", "zherk", "dsyevr", "zheevr"]
PRODUCT = "println(sum(ones(64, 64) * ones(64, 64)))"
SUM = 64**3
LINE = "include(readchomp(`gpushim julia`))"


@pytest.fixture(autouse=True)
def depot(tmp_path, monkeypatch):
    """The empty entry keeps Julia's own compiled packages."""
    monkeypatch.setenv("JULIA_DEPOT_PATH", f"{tmp_path}/depot:")
    monkeypatch.setenv("PATH", f"{BUILD}:{JULIA.parent}", prepend=":")
    return tmp_path / "depot"


def offloaded(*command, **settings):
    return run(COMMAND, "run", *command, preload=False, **FORCED, **settings)


def assert_one_product(result):
    assert result.numbers == [SUM]
    assert result.counts("dgemm")["gpu_calls"] == 1
    assert result.stderr == ""


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def test_an_unchanged_program_gives_the_same_answers_on_both_routes():
    alone = run(JULIA, CLIENT, preload=False)
    forced = offloaded("julia", CLIENT)
    assert_same_numbers(forced, alone)
    assert_offloaded(forced, ROUTINES)
    assert forced.stderr == ""
    on_cpu = gpushim("run", "--mode=cpu", "--log=info", "julia", CLIENT)
    assert on_cpu.stdout == alone.stdout
    assert "dgemm_64_ forwards to " in on_cpu.stderr
    assert "blastrampoline" not in on_cpu.stderr


@pytest.mark.parametrize("options", [["--startup-file=no"], ["--project=."], ["--compile=min", "--depwarn=error"]])
def test_julias_options_are_kept(options, tmp_path):
    assert_one_product(offloaded(JULIA, *options, "-e", PRODUCT, cwd=tmp_path))


def test_the_program_keeps_its_arguments_input_names_and_status(tmp_path):
    program = script(tmp_path / "a b.jl", "println(PROGRAM_FILE, ARGS, readline(), names(Main, all=true)); exit(3)")
    command = ["julia", program, "-L", "$x", '"']
    assert (
        offloaded(*command, stdin="text", status=3).stdout
        == run(*command, stdin="text", status=3, preload=False).stdout
    )


def test_a_program_on_stdin_fails_as_it_would_alone_with_workers_too():
    assert offloaded("julia", "-p1", stdin="print(isinteractive()); error()", status=1).stdout == "false"


def test_a_wrapper_script_is_served(tmp_path):
    assert_one_product(offloaded(script(tmp_path / "julia-1.12", f'#!/bin/sh\nexec "{JULIA}" "$@"'), "-e", PRODUCT))


@pytest.mark.parametrize("line", ["/usr/bin/env julia", "/usr/bin/env -S julia --startup-file=no", JULIA])
def test_a_script_that_names_julia_as_its_interpreter_is_served(line, tmp_path):
    assert_one_product(offloaded(script(tmp_path / "job", f'#!{line}\n@assert ARGS == ["a b"]\n{PRODUCT}'), "a b"))


@pytest.mark.parametrize("preload", [False, True])
def test_one_line_serves_a_running_session(preload):
    program = f"ones(64, 64) * ones(64, 64); {LINE}; {LINE}; {PRODUCT}"
    assert_one_product(run("julia", "-e", program, preload=preload, **FORCED))


def test_an_installation_may_be_moved_to_any_path(tmp_path):
    output("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "a \"b\" $c 'd'")
    workers = f"using Distributed; addprocs(1); @fetch {PRODUCT}; rmprocs(workers())"
    result = run(prefix / "bin/gpushim", "run", "julia", "-e", workers, preload=False, **FORCED)
    assert result.counts("dgemm")["gpu_calls"] == 1
    assert_one_product(
        run("julia", "-e", f"{LINE}; {PRODUCT}", preload=False, PATH=f"{prefix}/bin:{JULIA.parent}", **FORCED)
    )


def test_threads_share_the_gpu():
    program = """
        sums = zeros(32)
        Threads.@threads for i in 1:32
            sums[i] = sum(fill(1.0i, 64, 64) * ones(64, 64))
            i % 8 == 0 && GC.gc(false)
        end
        foreach(println, sums)"""
    result = offloaded("julia", "--threads=4", "-e", program)
    assert result.numbers == [i * SUM for i in range(1, 33)]
    assert result.counts("dgemm")["gpu_calls"] == 32


WORK = "for w in workers() println(@fetchfrom w sum(ones(64, 64) * ones(64, 64))) end; rmprocs(workers())"


@pytest.mark.parametrize(
    "arguments",
    [
        ["-p1", "job.jl", "-p", "x"],
        ["--procs", "1", "-e", f"@assert isempty(ARGS); {WORK}"],
        ["-e", f"using Distributed; addprocs(1); {WORK}"],
    ],
)
def test_workers_are_served(arguments, tmp_path):
    script(tmp_path / "job.jl", '@assert (PROGRAM_FILE, ARGS) == ("job.jl", ["-p", "x"]); include("work.jl")')
    script(tmp_path / "work.jl", WORK)
    assert_one_product(offloaded("julia", *arguments, cwd=tmp_path))


def test_the_startup_file_runs_and_packages_are_precompiled(depot, tmp_path):
    script(depot / "config/startup.jl", f"push!(LOAD_PATH, {json.dumps(str(tmp_path))})")
    script(tmp_path / "Squares/src/Squares.jl", "module Squares\nconst A = ones(64, 1) * ones(1, 64)\nend")
    result = offloaded("julia", "-e", "using Squares; println(sum(Squares.A * Squares.A))")
    assert (result.numbers, result.counts("dgemm")["gpu_calls"]) == ([SUM], 1)
    assert list(depot.glob("compiled/*/Squares*"))


def test_a_package_that_brings_another_blas_becomes_the_cpu_library(tmp_path):
    other = shutil.copy(JULIA.parents[1] / "lib/libopenblas64_.so", tmp_path / "libother.so")
    switch = f"__init__() = BLAS.lbt_forward({json.dumps(str(other))}, clear=true)"
    script(tmp_path / "Other/src/Other.jl", f"module Other\nusing LinearAlgebra\n{switch}\nend")
    settings = {
        "JULIA_LOAD_PATH": f"{tmp_path}:",
        "LD_LIBRARY_PATH": f"{FAKE['LD_LIBRARY_PATH']}:{JULIA.parents[1]}/lib",
    }
    result = offloaded("--log=info", "julia", "-e", f"{PRODUCT}; using Other; {PRODUCT}", **settings)
    assert result.numbers == [SUM, SUM]
    assert result.counts("dgemm")["gpu_calls"] == 2
    assert f"dgemm_64_ forwards to {other}" in result.stderr


def test_thread_counts_and_peakflops_work():
    program = """using LinearAlgebra
        for n in (3, 1) BLAS.set_num_threads(n); println(BLAS.get_num_threads()) end
        println(Int(LinearAlgebra.peakflops(128) > 0))"""
    result = offloaded("julia", "-e", program)
    assert result.numbers == [3, 1, 1]
    assert_offloaded(result, ["dgemm"])


@pytest.mark.parametrize(
    "forward",
    [
        'BLAS.lbt_set_forward("dgemm_", dlsym(dlopen(ARGS[1]), :dgemm_64_), :ilp64)',
        'BLAS.lbt_forward(ARGS[1], suffix_hint="64_")',
    ],
)
@pytest.mark.parametrize("mode", ["cpu", "gpu"])
def test_forwarding_by_hand_does_not_loop(forward, mode):
    program = f"using LinearAlgebra, Libdl; {forward}; {PRODUCT}; println(dot(ones(ComplexF64, 9), fill(2.0im, 9)).im)"
    result = run("julia", "-e", program, SHIM, preload=False, GPUSHIM_MODE=mode, GPUSHIM_LOG="info")
    assert result.numbers == [SUM, 18]
    assert result.counts("dgemm")[f"{mode}_calls"] == 1
    assert ("dgemm_64_ comes back from" in result.stderr) == (mode == "cpu")


def test_the_doctor_tells_whether_julia_is_served():
    assert "BLAS calls reach gpushim" in gpushim("doctor", "julia", "-e", PRODUCT, **FAKE).stdout
    assert "made no BLAS call" in gpushim("doctor", "julia", "-e", "1", status=1, **FAKE).stdout
    assert "env starts Julia" in gpushim("doctor", "env", "julia", "-e", PRODUCT, status=1, **FAKE).stdout


def test_advise_sees_julias_calls():
    assert "dgemm" in gpushim("advise", "julia", "-e", "ones(900, 900) * ones(900, 900)").stderr
