"""Unchanged Python, R and Octave programs."""

import importlib.util
import sys

import pytest
from harness import BUILD, FORCED, PROGRAMS, assert_offloaded, check_client, run

NUMPY_ROUTINES = ["sgemm", "dgemm", "cgemm", "zgemm", "dsyrk", "dgemv", "zgemv", "dgetrf", "zgetrf"]


def test_the_wheels_of_numpy_and_scipy():
    command = [sys.executable, PROGRAMS / "client.py", "scipy"]
    check_client(*command, routines=[*NUMPY_ROUTINES, "dgetri", "zgetri"])
    log = run(*command, GPUSHIM_LOG="info").stderr.splitlines()
    for name, folder in (("scipy_cblas_dgemm64_", "numpy.libs"), ("scipy_dgetrf_", "scipy.libs")):
        assert any(f" {name} forwards to" in line and folder in line for line in log)


@pytest.mark.big
def test_the_wheel_of_numpy_1():
    command = [sys.executable, PROGRAMS / "client.py"]
    check_client(*command, routines=NUMPY_ROUTINES, PYTHONPATH=BUILD / "numpy1")
    assert " cblas_dgemm64_ forwards to" in run(*command, GPUSHIM_LOG="info", PYTHONPATH=BUILD / "numpy1").stderr


@pytest.mark.big
@pytest.mark.parametrize(
    ("command", "routines"),
    [
        pytest.param(["/usr/bin/python3", PROGRAMS / "client.py"], NUMPY_ROUTINES, id="Debian's NumPy"),
        pytest.param(["Rscript", PROGRAMS / "client.R"], ["dgemm", "dsyrk", "dgemv", "dgetrf"], id="R"),
        pytest.param(
            ["octave-cli", "--no-history", PROGRAMS / "client.m"],
            ["dgemm", "dsyrk", "dgemv", "dgetrf", "dgetri"],
            id="Octave",
        ),
    ],
)
def test_the_systems_own_languages(command, routines):
    check_client(*command, routines=routines)


def test_multiprocessing_and_threads():
    result = run(sys.executable, PROGRAMS / "forking.py", GPUSHIM_MIN_FLOPS="1e6")
    parent, *children = (report["routines"]["dgemm"] for report in result.reports)
    assert (parent["gpu_calls"], parent["reasons"]) == (17, {"below_threshold": 32})
    assert [(child["gpu_calls"], child["reasons"]) for child in children] == [(1, {})] * 2 + [(0, {"forked": 1})] * 2


@pytest.mark.real_gpu
@pytest.mark.parametrize("when", ["first", "later"])
@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_beside_a_library_that_uses_the_gpu(library, when):
    if not importlib.util.find_spec(library):
        pytest.skip(f"{library} is not installed")
    assert_offloaded(run(sys.executable, PROGRAMS / "cuda_user.py", library, when, **FORCED), ["dgemm", "dgetrf"])
