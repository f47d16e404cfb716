"""Unchanged Python, R and Octave programs."""

import importlib.util
import sys

import pytest
from harness import BUILD, FAKE, FORCED, PROGRAMS, assert_offloaded, assert_same_numbers, check_client, run

NUMPY_ROUTINES = [
    *("sgemm", "dgemm", "cgemm", "zgemm", "dsyrk", "dgemv", "zgemv", "dorgqr", "zungqr", "dsyevd", "zheevd"),
    *(letter + family for letter in "dz" for family in ("getrf", "gesv", "potrf", "geqrf", "geev", "gesdd", "gelsd")),
]
SCIPY_ROUTINES = [
    *("dsyevr", "zheevr", "dsygvd", "zhegvd"),
    *(letter + family for letter in "dz" for family in ("getri", "getrs", "gecon", "gesvd", "trtrs")),
    *(letter + family for letter in "dz" for family in ("posv", "potrs", "potri", "pocon")),
]
R_ROUTINES = [
    *("dgemm", "dsyrk", "dgemv", "dgetrf", "dgesv", "dgecon", "dpotrf", "dpotri"),
    *("dsyevr", "dgeev", "dgesdd", "zgesv", "zheev"),
]
OCTAVE_ROUTINES = [
    *("dgemm", "dsyrk", "dgemv", "dgetrf", "dgetri", "dgetrs", "dgecon", "dpotrf", "dpotrs", "dpocon", "dpotri"),
    *("dgeqrf", "dorgqr", "dsyev", "dgeevx", "dgesvd", "dgelsd"),
]


def test_the_wheels_of_numpy_and_scipy():
    command = [sys.executable, PROGRAMS / "client.py", "scipy"]
    check_client(*command, routines=NUMPY_ROUTINES + SCIPY_ROUTINES)
    log = run(*command, GPUSHIM_LOG="info").stderr.splitlines()
    for name, folder in (("scipy_cblas_dgemm64_", "numpy.libs"), ("scipy_dgetrf_", "scipy.libs")):
        assert any(f" {name} forwards to" in line and folder in line for line in log)


def test_the_wheels_beyond_gpu_memory():
    """On the fake, since the real cuSOLVER needs more than these matrices take."""
    command = [sys.executable, PROGRAMS / "out_of_core.py"]
    routes = ",".join(f"{family}=gpu" for family in ("getrf", "gesv", "getri", "potrf", "geqrf", "orgqr"))
    limited = run(*command, **FAKE, GPUSHIM_MODE="cpu", GPUSHIM_ROUTE=routes, GPUSHIM_MEMORY="1500K")
    assert_same_numbers(limited, run(*command, preload=False))
    assert_offloaded(limited, ["dgetri", "dgeqrf", "dorgqr"])
    for routine, calls, singular in (("dgetrf", 3, 1), ("dgesv", 2, 1), ("dpotrf", 1, 2)):
        assert limited.counts(routine)["gpu_calls"] == calls
        assert limited.counts(routine)["reasons"] == {"singular": singular}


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
        pytest.param(["Rscript", PROGRAMS / "client.R"], R_ROUTINES, id="R"),
        pytest.param(["octave-cli", "--no-history", PROGRAMS / "client.m"], OCTAVE_ROUTINES, id="Octave"),
    ],
)
def test_the_systems_own_languages(command, routines):
    check_client(*command, routines=routines)


def test_numpys_own_linalg_tests(tmp_path):
    # NumPy's conftest.py needs hypothesis, which these tests do not use. test_blas64_dot needs 16 GB,
    # and the slow tests repeat the others on stacks of tiny matrices, in a quarter of a million calls.
    options = ["-q", "--noconftest", "-p", "no:cacheprovider", "-m", "not slow", "-k", "not test_blas64_dot"]
    command = [sys.executable, "-B", "-m", "pytest", *options, "--pyargs", "numpy.linalg.tests"]
    # pytest tells its failures on stdout, and run() shows stderr.
    result = run("sh", "-c", 'exec "$@" >&2', "sh", *command, cwd=tmp_path, **FORCED)
    # NumPy computes in double precision whatever it is given.
    for routine in (name for name in NUMPY_ROUTINES if name[0] in "dz" and name != "dsyrk"):
        assert result.counts(routine)["gpu_calls"] > 0, routine
    for routine, counts in result.report["routines"].items():
        assert not {"gpu_error", "gpu_lost"} & set(counts["reasons"]), routine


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
