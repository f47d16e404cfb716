"""What the report counts beside the large calls: tiny ones, workspace queries, and routines without a GPU route."""

import re
import sys
from pathlib import Path

import pytest
from harness import FAKE, FORCED, OPENBLAS, ROOT, assert_same_numbers, build, in_folders, run
from test_command import gpushim, row

CALLS = 200000


@pytest.fixture(scope="module")
def tiny_calls():
    return build("tiny_calls.c", "-pthread", *OPENBLAS)


@pytest.mark.parametrize("threads", [1, 4])
def test_calls_that_stop_at_the_gate_are_counted_exactly_and_explained_by_samples(tiny_calls, threads):
    result = run(tiny_calls, CALLS, threads, "fortran")
    counts = result.counts("dgemm")
    assert result.numbers == [0.75 * CALLS * threads]
    assert counts["cpu_calls"] == sum(counts["reasons"].values()) == CALLS * threads
    assert counts["reasons"]["quick_return"] == pytest.approx(CALLS * threads / 4, rel=0.05)
    assert counts["cpu_seconds"] > result.report["call_seconds"] > 0


def test_the_first_calls_have_exact_reasons(tiny_calls):
    assert run(tiny_calls, 8000, 1, "cblas").counts("dgemm")["reasons"] == {"quick_return": 2000, "too_small": 6000}


def test_a_trace_still_has_every_call(tiny_calls):
    assert run(tiny_calls, 12000, 1, "fortran", GPUSHIM_LOG="trace").stderr.count("dgemm m=1") == 12000


def test_a_forked_child_starts_its_count_anew(tiny_calls):
    reports = run(tiny_calls, CALLS, 1, "fork").reports
    assert sorted(report["routines"]["dgemm"]["cpu_calls"] for report in reports) == [8, CALLS]


@pytest.mark.debian
def test_a_call_that_the_library_passes_on_is_still_one_call():
    program = build("tiny_calls.c", "-pthread", *in_folders("blas"), "-lblas")
    assert run(program, CALLS, 1, "cblas").counts("dgemm")["cpu_calls"] == CALLS


def test_the_table_leaves_out_workspace_queries_and_the_json_has_only_the_programs():
    script = """
import ctypes, numpy as np
lib, n = ctypes.CDLL(None), 40
a, s, work, iwork = np.random.rand(5 * n * n), np.empty(n), np.empty(9999), np.empty(8 * n, np.int32)
def at(x): return ctypes.byref(ctypes.c_int(x)) if isinstance(x, int) else ctypes.c_void_p(x.ctypes.data)
for length in (-1, len(work)):
    lib.dgesdd_(b"N", *map(at, (5 * n, n, a, 5 * n, s, s, 1, s, 1, work, length, iwork, 0)), 1)
"""
    routines = run(sys.executable, "-c", script, **FAKE, **FORCED).report["routines"]
    assert (routines["dgesdd"]["gpu_calls"], routines["dgesdd"]["reasons"]) == (1, {"workspace_query": 1})
    assert routines["dgeqrf"]["reasons"] == {"workspace_query": 1}  # within the program's query, not within ours
    table = gpushim("run", sys.executable, "-c", script, **FAKE, **FORCED).stderr
    assert (row(table, "dgesdd")[1], row(table, "dgesdd")[6]) == ("1", "0")
    assert "workspace_query" not in table
    assert "dgeqrf" not in table


def test_a_routine_without_a_gpu_route_has_its_own_time_and_its_inner_calls_theirs():
    program = build("lacking.c", *OPENBLAS)
    alone = run(program, 120, preload=False)
    assert_same_numbers(run(program, 120, report=False), alone)
    result = run(program, 120, GPUSHIM_ROUTE="geqrf=gpu,ormqr=gpu,orgqr=gpu", **FAKE)
    assert_same_numbers(result, alone)
    report = result.report
    assert list(report["other_routines"]) == ["dgges"]
    assert report["other_routines"]["dgges"]["cpu_calls"] == 2
    assert report["routines"]["dgeqrf"]["gpu_calls"] > 0
    lines = [one for part in ("routines", "host_routines", "other_routines") for one in report[part].values()]
    seconds = sum(value for line in lines for key, value in line.items() if key.endswith("seconds"))
    assert report["call_seconds"] == pytest.approx(seconds, rel=0.05)
    assert row(gpushim("run", program, 20).stderr, "dgges")[6] == "2"


def test_scipy_s_private_lapack_is_named_too():
    script = "import numpy as n, scipy.linalg as s; print(*s.eigvals(n.diag([1., 2]), n.eye(2)).real)"
    result = run(sys.executable, "-c", script)
    assert result.numbers == [1, 2]
    assert "dggev" in result.report["other_routines"]


@pytest.mark.debian
def test_each_such_routine_is_lapack_s_and_gets_all_its_arguments():
    header = Path("/usr/include/lapack.h").read_text()
    most = int(re.search(r"GS_MOST_ARGUMENTS (\d+)", (ROOT / "src/call/row.h").read_text())[1])
    rows = re.findall(r"OTHER\((\w+), (\d+)\)", (ROOT / "src/call/cpu_routines.def").read_text())
    assert len(rows) > 100
    for name, words in rows:
        parameters = re.search(rf"void LAPACK_{name}(?:_base)?\((.*?)\);", header, re.DOTALL)[1]
        given = parameters.split("#ifdef")[0]  # the hidden lengths follow, one for each option
        assert given.count(",") + 1 + len(re.findall(r"\bchar\b", given)) == int(words) <= most, name
