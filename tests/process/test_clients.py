"""R's linear models and SciPy's own linalg tests, with offload forced on the fake."""

import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import scipy
from harness import FAKE, FORCED, PROGRAMS, assert_offloaded, run

pytestmark = pytest.mark.big

SCIPY_MODULES = ["basic", "decomp", "decomp_ldl", "lapack", "matfuncs", "solvers"]
LEFT_OUT = [
    "test_1x1_lwork",  # wants the eigenvector +1, and the fake turns signs
    "test_svd_gesdd_nofegfault",  # takes 2 GB, and never reaches LAPACK
    "test_overwrite and (TestLstsq or TestEig or TestSVD)",  # want A destroyed, which gpushim may leave as it was
]
# SciPy's tests call none of sysv, hesv and geesx, and give sygv and geqp3 real work in few precisions.
SCIPY_ROUTINES = [
    *(letter + family for letter in "sd" for family in ("syevx", "sygvx")),
    *(letter + family for letter in "cz" for family in ("heevx", "hegvx", "hetrs", "hetri", "hecon")),
    *(letter + family for letter in "sdcz" for family in ("sytrf", "sytrs", "sytri", "sycon")),
    *(letter + family for letter in "sdcz" for family in ("gelsy", "trsyl", "gees", "geev")),
    *("dsygv", "dgeqp3", "zgeqp3"),
]


def fit_in_r(models):
    """The run through gpushim, once its numbers are seen to be those of R alone."""
    command = ["Rscript", PROGRAMS / "models.R", models]
    alone = run(*command, preload=False)
    forced = run(*command, **FORCED, **FAKE)
    assert alone.stdout
    assert forced.stderr == alone.stderr
    for ours, theirs in zip(forced.stdout.splitlines(), alone.stdout.splitlines(), strict=True):
        (label, *actual), (_, *expected) = (line.replace(" NA", " nan").split() for line in (ours, theirs))
        actual, expected = np.array(actual, float), np.array(expected, float)
        floor = 1e-12 * np.abs(expected[np.isfinite(expected)]).max()  # for what is zero but for rounding
        np.testing.assert_allclose(actual, expected, rtol=1e-8, atol=floor, err_msg=label)
    return forced


def test_r_fits_models_of_full_rank_on_the_gpu():
    assert_offloaded(fit_in_r("full_rank"), ["dqrls"])


def test_r_fits_models_with_an_aliased_column_itself():
    counts = fit_in_r("aliased").counts("dqrls")
    assert counts["gpu_calls"] == 0
    assert counts["cpu_calls"] >= 3


def run_scipys_tests(folder, **settings):
    """The run, and the message of each test that failed by its name."""
    # SciPy's conftest.py needs hypothesis, which these tests do not use.
    options = ["-q", "--noconftest", "-p", "no:cacheprovider", "-m", "not slow and not xslow"]
    options += ["-k", " and ".join(f"not ({names})" for names in LEFT_OUT)]
    tests = Path(scipy.__file__).parent / "linalg/tests"
    options += [f"--rootdir={tests}", f"--junitxml={folder}/results.xml"]
    command = [sys.executable, "-B", "-m", "pytest", *options, *(tests / f"test_{name}.py" for name in SCIPY_MODULES)]
    # Status 1 only says that tests failed.
    tolerant = ["sh", "-c", '"$@" >&2 || [ $? = 1 ]', "sh", *command]
    result = run(*tolerant, cwd=folder, timeout=1200, OPENBLAS_NUM_THREADS=1, **settings)
    failures = {
        f"{case.get('classname')}::{case.get('name')}": outcome.get("message")
        for case in ElementTree.parse(folder / "results.xml").iter("testcase")
        for outcome in case
        if outcome.tag in ("failure", "error")
    }
    return result, failures


def test_scipys_own_linalg_tests(tmp_path):
    result, failures = run_scipys_tests(tmp_path, **FORCED, **FAKE)
    if failures:
        _, failing_anyway = run_scipys_tests(tmp_path, preload=False)
        assert {name: message for name, message in failures.items() if name not in failing_anyway} == {}
    routines = result.report["routines"]
    assert [name for name in SCIPY_ROUTINES if not routines.get(name, {}).get("gpu_calls")] == []
    for routine, counts in routines.items():
        assert not {"gpu_error", "gpu_lost"} & set(counts["reasons"]), routine
