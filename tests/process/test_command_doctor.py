"""gpushim doctor."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from environments import copy_fake
from harness import BUILD, FAKE, OPENBLAS, OPENBLAS64, build
from test_command import gpushim


def problems(*words, **settings):
    """The lines of the problems found, each of which has a remedy."""
    lines = gpushim("doctor", *words, status=1, **FAKE | settings).stdout.splitlines()
    found = [index for index, line in enumerate(lines) if line.startswith("PROBLEM")]
    assert all("Remedy: " in lines[index + 1] for index in found)
    return [lines[index] for index in found]


def test_a_sound_machine_passes_with_checked_calls_on_the_gpu():
    text = gpushim("doctor", "--cache", "verify", GPUSHIM_ROUTE="gemm=cpu").stdout
    for finding in ["libcuda.so", "libcublas.so", "libcusolver.so", "32-bit integers", "write tracking", "profile"]:
        assert finding in text
    assert "dgemm ran on the GPU" in text
    assert "dgesv ran on the GPU" in text
    assert "GPUSHIM_CACHE=verify" in text
    assert text.endswith("No problems found.\n")


def test_it_names_a_heavy_routine_that_has_no_gpu_route():
    program = build("lacking.c", *OPENBLAS)
    assert re.search(r"dgges took [\d.]+ s, \d+% of the run", gpushim("doctor", "--", program, 400, **FAKE).stdout)
    assert "dgges" not in gpushim("doctor", "--", "sh", "-c", '"$0" 3; sleep 1', program, **FAKE).stdout


def test_it_tells_the_integer_width():
    assert "64-bit integers" in gpushim("doctor", "--cpu-blas", OPENBLAS64[0], **FAKE).stdout


def test_missing_write_tracking_is_only_a_note():
    result = gpushim("run", BUILD / "bench/bench_untracked", BUILD / "gpushim", "doctor", **FAKE)
    assert "note     write tracking" in result.stdout
    assert "userfaultfd" in result.stdout


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"FAKE_GPU_DRIVER": 11080}, "older than CUDA 12"),
        ({"FAKE_GPU_DEVICES": 0}, "no usable GPU"),
        ({"FAKE_GPU_MEMORY": 0}, "too little free memory"),
        ({"FAKE_GPU_FAIL_FROM": 40}, "fell back to the CPU"),
        ({"GPUSHIM_MODE": "fast"}, "GPUSHIM_MODE=fast is a bad value"),
        ({"GPUSHIM_MOED": "gpu", "GPUSHIM_LOG": "off"}, "GPUSHIM_MOED is no option"),
        ({"gpushim_mode": "gpu"}, "gpushim_mode is no option"),
        ({"GPUSHIM_DEVICES": "5"}, "GPU 5"),
        ({"GPUSHIM_CPU_BLAS": "/no/such.so"}, "/no/such.so"),
        ({"GPUSHIM_PROFILE": __file__}, "it is not a profile"),
    ],
)
def test_each_fault_is_one_problem_with_a_remedy(settings, cause):
    (problem,) = problems(**settings)
    assert cause in problem


@pytest.mark.parametrize(
    ("library", "cause"), [("libcuda.so.1", "no NVIDIA driver"), ("libopenblas.so.0", "no CPU library")]
)
def test_it_survives_a_library_that_cannot_be_loaded(library, cause, tmp_path):
    (tmp_path / library).write_text("not a library")
    (problem,) = problems(LD_LIBRARY_PATH=f"{tmp_path}:{FAKE['LD_LIBRARY_PATH']}")
    assert cause in problem


def test_calls_that_arrive_are_counted():
    text = gpushim("doctor", "--", build("client.c", *OPENBLAS), **FAKE).stdout
    assert "BLAS calls reach gpushim" in text


def test_the_wheels_raise_no_false_alarm():
    script = "import numpy, scipy.linalg as s; a = numpy.eye(9); a @ a; s.inv(a); s.blas.dgemm(1, a, a)"
    assert "BLAS calls reach gpushim" in gpushim("doctor", sys.executable, "-c", script, **FAKE).stdout


@pytest.mark.parametrize(
    ("flags", "cause"),
    [([], "has a statically linked BLAS"), (["-s"], "seems to have a statically"), (["-static"], "static executable")],
)
def test_a_static_blas_is_named(flags, cause):
    (problem,) = problems(build("large_product.c", *flags, "-l:libopenblas.a", "-lm"))
    assert cause in problem


def test_deepbind_is_named_and_a_plain_plugin_is_not():
    plugin = build("client.c", *OPENBLAS, plugin=True)
    (problem,) = problems(build("deep_host.c"), "deep", plugin)
    assert "RTLD_DEEPBIND" in problem
    assert str(plugin) in problem
    gpushim("doctor", build("plugin_host.c"), "open", plugin, "run", plugin, **FAKE)


def test_a_direct_lookup_is_named():
    (problem,) = problems(build("deep_host.c"), "handle", "libopenblas.so.0")
    assert "dlsym" in problem


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a file to another group")
def test_a_setgid_program_is_named(tmp_path):
    program = shutil.copy(build("large_product.c", *OPENBLAS), tmp_path)
    os.chown(program, -1, 65534)
    os.chmod(program, 0o2755)
    if os.statvfs(program).f_flag & os.ST_NOSUID:
        pytest.skip("the file system ignores the bit")
    (problem,) = problems(program)
    assert "setgid" in problem


@pytest.mark.parametrize(
    ("program", "cause"), [("true", "made no BLAS call"), ("false", "status 1"), ("no-such", "cannot be run")]
)
def test_a_program_without_calls_is_a_problem(program, cause):
    assert cause in problems(program)[-1]


def test_a_caller_that_cannot_be_told_is_a_note():
    narrow, wide = (build("dot_plugin.c", *library, plugin=True) for library in (OPENBLAS, OPENBLAS64))
    text = gpushim("doctor", build("plugin_host.c"), "open", narrow, "open", wide, "tail_dot", wide, **FAKE).stdout
    assert "note     program         the caller of ddot_ cannot be told" in text


def test_missing_hashing_is_only_a_note(tmp_path):
    (tmp_path / "libxxhash.so.0").write_text("not a library")
    assert "note     hashing" in gpushim("doctor", LD_LIBRARY_PATH=f"{tmp_path}:{FAKE['LD_LIBRARY_PATH']}").stdout


@pytest.mark.parametrize(("capability", "cublas", "cusolver"), [(70, 12, 11), (75, 13, 12)])
def test_the_libraries_are_the_newest_that_support_the_card(capability, cublas, cusolver, tmp_path):
    for name in ("cuda.so.1", "cublas.so.12", "cublas.so.13", "cusolver.so.11", "cusolver.so.12"):
        copy_fake(name.split(".")[0], tmp_path / f"lib{name}")
    settings = {"LD_LIBRARY_PATH": tmp_path, "FAKE_GPU_DRIVER": 13000, "FAKE_GPU_CAPABILITY": capability}
    text = gpushim("doctor", **settings).stdout
    assert re.findall(r"ok +cu\w+ .*/lib(.*)", text) == [f"cublas.so.{cublas}", f"cusolver.so.{cusolver}"]


def test_a_folder_that_is_named_outranks_a_newer_release(tmp_path):
    named = [
        copy_fake("cublas", tmp_path / "a/libcublas.so.12"),
        copy_fake("cusolver", tmp_path / "b/libcusolver.so.11"),
    ]
    text = gpushim(
        "doctor", "--cuda-libraries", f"/no/such::{tmp_path}/a:{tmp_path}/b", FAKE_GPU_DRIVER=13000, **FAKE
    ).stdout
    assert re.findall(r"ok +cu\w+ +(.*)", text) == list(map(str, named))


def test_cusolver_is_of_the_same_release_as_a_cublas_from_a_wheel(tmp_path):
    """As when PyTorch has loaded its own."""
    copy_fake("cuda", tmp_path / "nvidia/cublas/lib/libcuda.so.1")
    cublas = copy_fake("cublas", tmp_path / "nvidia/cublas/lib/libcublas.so.12")
    cusolver = copy_fake("cusolver", tmp_path / "nvidia/cusolver/lib/libcusolver.so.11")
    settings = {"LD_LIBRARY_PATH": cublas.parent, "FAKE_GPU_DRIVER": 12040}
    text = gpushim("doctor", **settings).stdout
    assert Path(re.search(r"ok +cuSOLVER +(.*)", text)[1]).resolve() == cusolver
