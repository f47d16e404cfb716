"""A fresh checkout on a machine with no CUDA toolkit. A mount namespace hides this machine's from one command."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from environments import build_settings, new_environment, pip
from harness import (
    BUILD,
    FAKE,
    FORCED,
    OPENBLAS,
    PROGRAMS,
    ROOT,
    WHEELS,
    assert_offloaded,
    assert_same_numbers,
    build,
    output,
    run,
)
from test_toolkits import CUDA, RELEASES, assert_loads_from, needs_cuda_12

pytestmark = pytest.mark.big

PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
CONCEAL = 'mount -t tmpfs none /usr/local && exec "$@"'
HIDDEN = ["unshare", "--map-root-user", "--mount", "sh", "-c", CONCEAL, "sh", "env", f"PATH={PATH}"]
HIDDEN[-1:-1] = [f"--unset={name}" for name in ("CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT", "LIBRARY_PATH")]


@pytest.fixture(scope="module", autouse=True)
def _can_hide():
    if shutil.which("nvcc", path=PATH) or subprocess.run([*HIDDEN, "test", "-d", ROOT], check=False).returncode:
        pytest.skip("hides only a toolkit in /usr/local, and needs a mount namespace for that")


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """After bench/demo, which ran on the fake that it had built itself."""
    folder = tmp_path_factory.mktemp("fresh") / "my checkout"
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns("build", ".git"))
    (folder / "build").mkdir()
    WHEELS.mkdir(exist_ok=True)
    (folder / "build/cuda-wheels").symlink_to(WHEELS)
    environment = os.environ | {"LD_LIBRARY_PATH": str(folder / "build/fake"), "GPUSHIM_PROFILE": "off"} | FORCED
    (folder / "demo.log").write_text(output(*HIDDEN, folder / "bench/demo", env=environment))
    return folder


def libraries_loaded(shim, folder):
    """By a program that has only a driver. The real cuBLAS refuses the fake one, so cuSOLVER's turn never comes."""
    (folder / "libcuda.so.1").symlink_to(BUILD / "fake/libcuda.so.1")
    settings = [f"LD_LIBRARY_PATH={shim.parent}:{folder}", "LD_PRELOAD=libgpushim.so", "LD_DEBUG=libs"]
    log = run(*HIDDEN, *settings, build("client.c", *OPENBLAS), preload=False, **FORCED).stderr
    return {Path(path) for path in re.findall(r"calling init: (.*libcublas.*)", log)}


def test_the_demo_builds_and_offloads(checkout):
    log = (checkout / "demo.log").read_text()
    assert "GPU: Fake GPU" in log
    assert re.search(r"^dgetrf +6 ", log, re.MULTILINE)
    assert "The answers agree." in log


def test_the_build_finds_the_fetched_cublas(checkout, tmp_path):
    fetched = checkout / "build/gpushim-cuda"
    expected = {fetched / "libcublas.so.12", fetched / "libcublasLt.so.12"}
    assert libraries_loaded(checkout / "build/libgpushim.so", tmp_path) == expected


def test_an_installation_has_cublas_and_cusolver_of_its_own(checkout, tmp_path):
    prefix = tmp_path / "my tools"
    try:
        output("cmake", "--install", checkout / "build", "--prefix", prefix)
        shim = next(prefix.rglob("libgpushim.so"))
        own = shim.parent / "gpushim-cuda"
        assert libraries_loaded(shim, prefix) == {own / "libcublas.so.12", own / "libcublasLt.so.12"}
        assert_loads_from(own, checkout / "build", own, tmp_path)
    finally:
        shutil.rmtree(prefix)  # 1.7 GB


@needs_cuda_12
def test_the_kernels_cover_what_nvcc_would(checkout):
    newest = CUDA / RELEASES[-1] / "bin"
    fatbin = checkout / "build/kernels.fatbin"
    listing = output(newest / "cuobjdump", "--list-elf", "--list-ptx", fatbin)
    assert set(re.findall(r"(sm_\d+)\.cubin", listing)) == set(output(newest / "nvcc", "--list-gpu-code").split())
    assert re.findall(r"sm_\d+\.ptx", listing) == ["sm_120.ptx"]
    assert b"\x28\xb5\x2f\xfd" not in fatbin.read_bytes()  # Zstandard, which needs a driver of CUDA 12.4
    kernels = re.findall(r"X\(GS_\w+, (\w+)\)", (ROOT / "src/device/kernel_abi.h").read_text())
    on_volta = output(newest / "cuobjdump", "--dump-resource-usage", "--gpu-architecture", "sm_70", fatbin)
    assert sorted(re.findall(r"Function (\w+):", on_volta)) == sorted(kernels)


def test_without_pypi_the_error_says_what_to_do(tmp_path):
    failed = run(*HIDDEN, "cmake", "-S", ROOT, "-B", tmp_path, preload=False, status=1, PIP_NO_INDEX=1)
    assert re.search(r"Could not fetch nvidia-.* access to PyPI.*CUDAToolkit_ROOT", " ".join(failed.stderr.split()))


def test_a_toolkit_that_was_asked_for_is_not_replaced(tmp_path):
    configure = ["cmake", "-S", ROOT, "-B", tmp_path, "-DCUDAToolkit_ROOT=/nonexistent"]
    assert "CUDAToolkit_ROOT names /nonexistent" in run(*HIDDEN, *configure, preload=False, status=1).stderr
    assert not (tmp_path / "cuda-wheels").exists()


NOTEBOOK = """
from jupyter_client.manager import start_new_kernel
kernel, client = start_new_kernel()
for cell in [
    "import gpushim; gpushim.install()",
    "import numpy as np; a = np.ones((200, 200))",
    "with gpushim.options(mode='gpu'): b = a @ (a + 1)",
    "print(b[0, 0], gpushim.report()['routines']['dgemm']['gpu_calls'])",
]:
    assert client.execute_interactive(cell, timeout=60)["content"]["status"] == "ok"
kernel.shutdown_kernel()
"""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_serves_a_script_a_notebook_and_the_doctor(source, tmp_path):
    repository = tmp_path / "repository"
    shutil.copytree(ROOT, repository, ignore=shutil.ignore_patterns("build", ".*"))
    building = {"wrapper": HIDDEN, "env": build_settings()}
    if source == "git":
        for step in (["init"], ["add", "."], ["commit", "--message", "All"]):
            output("git", "-C", repository, "-c", "user.name=test", "-c", "user.email=", *step)
        requirement = f"git+{repository.as_uri()}"
    else:
        pip(sys.executable, "wheel", "--wheel-dir", tmp_path, repository, **building)
        [requirement] = tmp_path.glob("*.whl")
    python = new_environment(tmp_path / "environment", requirement, "ipykernel", **building)
    shutil.rmtree(repository)

    def start(*command, **settings):
        return run(*HIDDEN, *command, preload=False, cwd=tmp_path, **FAKE, **settings)

    script = start(python, "-m", "gpushim", PROGRAMS / "client.py", **FORCED)
    assert_same_numbers(script, start(python, PROGRAMS / "client.py"))
    assert_offloaded(script, ["dgemm", "dgesv"])
    assert start(python, "-c", NOTEBOOK).numbers == [400, 1]
    assert start(python.with_name("gpushim"), "doctor").stdout.endswith("No problems found.\n")
