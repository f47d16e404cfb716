"""The part of bench/run for LAPACK's drivers behind everyday calls of SciPy, and for the one behind R's lm."""

import ctypes
import math
import sys
from collections.abc import Collection
from typing import Any, NamedTuple

from measuring import BUILD, UNCACHED, announce, is_mostly_offloaded, run, run_reported
from publishing import Row, Section, at_least, at_most, number
from timing import WHEELS

ANSWER_TOLERANCE = 1e-7  # of the largest number: rounding, times the condition of a random symmetric matrix
DQRLS, DQRLS_COLUMNS, DQRLS_TIMES_DGEQRF = "dqrls", 1000, 2
DQRLS_ROWS_PER_COLUMN = 100  # as in lapack_work.c
DQRLS_SECONDS = 30  # ends a run that fell back to R's own routine, which would take many minutes


class Call(NamedTuple):
    title: str
    shape: list[int]
    routines: list[str]  # which must run on the GPU
    target: float  # times faster than the wheel alone


# By their works in lapack_wheels.py.
CALLS = {
    "eigh": Call("`eigh`", [4000], ["dsyevr"], 15),
    "svd-float32": Call("`svd` in float32", [3000], ["sgesdd"], 10),
    "svdvals": Call("`svdvals`", [3000], ["dgesdd"], 15),
    "eigh-pair": Call("`eigh(A, B)`, the lowest tenth", [3000], ["dsygvx"], 8),
    "solve-symmetric": Call("`solve`, symmetric, n/4 right-hand sides", [4000], ["dsytrf", "dsytrs"], 4),
    "inv-symmetric": Call("`inv`, symmetric", [3000], ["dsytrf", "dsytri"], 3),
    "qr-pivoted": Call("`qr` with pivoting", [3000], ["dgeqp3"], 4),
    "lstsq-gelsy": Call("`lstsq` by gelsy", [8000, 1500], ["dgelsy"], 4),
    "schur": Call("`schur`", [1500], ["dgees"], 2.5),
    "sqrtm": Call("`sqrtm`", [1500], ["dgees"], 2.5),
    "eig-left": Call("`eig` with left vectors", [1500], ["dgeev"], 4),
    "lyapunov": Call("`solve_continuous_lyapunov`", [2000], ["dgees", "dtrsyl"], 5),
}
DRIVERS = [*CALLS, DQRLS]
# Everyday calls, and the three that gain least.
BRIEF_DRIVERS = ["eigh", "svd-float32", "svdvals", "inv-symmetric", "solve-symmetric", "schur"]


class Timed(NamedTuple):
    milliseconds: float = math.nan
    answer: Collection[float] = ()
    fault: str = ""  # why the time does not count


def read_timed(work: str, lines: list[str]) -> Timed:
    rows = [line.split() for line in lines]
    answer = [float(word) for row in rows if row[:2] == ["answer", work] for word in row[2:]]
    return Timed(next(float(row[2]) for row in rows if row[:1] == [work]), answer)


def route_fault(name: str, counts: dict[str, Any] | None) -> str:
    if counts is None:
        return f"{name} is not among the report's routines"
    return "" if counts["gpu_calls"] and is_mostly_offloaded(counts) else f"{name} ran on the CPU: {counts['reasons']}"


def time_offloaded(command: list[object], work: str, required: list[str], settings: dict[str, str]) -> Timed:
    """In a process of its own, so that the report is of this work alone and a failure spares the others."""
    announce(f"{work}, with gpushim")
    try:
        lines, routines = run_reported(command, settings)
    except SystemExit as stop:
        print(stop, file=sys.stderr)
        return Timed(fault="its run failed or took too long")
    for name, counts in routines.items():
        routes = (f"{counts[f'{on}_calls']} in {number(counts[f'{on}_seconds'])} s" for on in ("gpu", "cpu"))
        print("    {}: GPU {}, CPU {}".format(name, *routes), counts["reasons"] or "", file=sys.stderr)
    faults = (route_fault(name, routines.get(name)) for name in required)
    return read_timed(work, lines)._replace(fault="; ".join(filter(None, faults)))


def answers_agree(ours: Collection[float], theirs: Collection[float]) -> bool:
    limit = ANSWER_TOLERANCE * max(map(abs, theirs))
    return len(ours) == len(theirs) and all(abs(a - b) <= limit for a, b in zip(ours, theirs, strict=True))


def tabulate_scipy(section: Section, works: list[str], shrink: int, settings: dict[str, str]) -> list[str]:
    """Returns the faults."""
    sizes = {work: "x".join(str(n // shrink) for n in CALLS[work].shape) for work in works}
    cases = {work: f"{work}:{size}" for work, size in sizes.items()}
    shim = {
        work: time_offloaded([*WHEELS, "median", case], work, CALLS[work].routines, settings)
        for work, case in cases.items()
    }
    announce("SciPy alone")
    lines = run([*WHEELS, "baseline", *cases.values()])
    rows: list[Row] = []
    faults = []
    for work, ours in shim.items():
        call, alone = CALLS[work], read_timed(work, lines)
        title = f"{call.title}, {'n = ' * (len(call.shape) == 1)}{sizes[work]}"
        if ours.answer and not answers_agree(ours.answer, alone.answer):
            ours = Timed(fault="its answer differs from that of SciPy alone")
        gain = math.nan if ours.fault else alone.milliseconds / ours.milliseconds
        rows.append([title, alone.milliseconds, ours.milliseconds, gain, at_least(gain, call.target)])
        faults += [f"{work}: {ours.fault}"] if ours.fault else []
    section.table(["Milliseconds", "SciPy alone", "With gpushim", "Times faster", "Target"], rows)
    return faults


def tabulate_dqrls(section: Section, shrink: int, settings: dict[str, str]) -> list[str]:
    """Returns the faults."""
    try:
        ctypes.CDLL("libR.so")
    except OSError as error:
        print(f"\ndqrls was left out, because it needs R's library: {error}.")
        return []
    n = DQRLS_COLUMNS // shrink
    command = ["timeout", DQRLS_SECONDS, BUILD / "bench/bench_lapack", "median"]
    qr, fit = (
        time_offloaded([*command, f"{work}:{n}"], work, [routine], settings)
        for work, routine in (("dgeqrf-tall", "dgeqrf"), (DQRLS, DQRLS))
    )
    faults = [f"{DQRLS}: {timed.fault}" for timed in (qr, fit) if timed.fault]
    ratio = math.nan if faults else fit.milliseconds / qr.milliseconds
    title = f"R's `dqrls_` from C, {DQRLS_ROWS_PER_COLUMN * n}x{n}"
    section.table(
        ["Milliseconds with gpushim", "dgeqrf", "dqrls", "Times as long", "Target"],
        [[title, qr.milliseconds, fit.milliseconds, ratio, at_most(ratio, DQRLS_TIMES_DGEQRF)]],
    )
    return faults


def drivers(section: Section, names: Collection[str] = DRIVERS, shrink: int = 1) -> None:
    settings = UNCACHED | ({"GPUSHIM_MODE": "gpu"} if shrink > 1 else {})  # the policy would refuse a dry run's sizes
    works = [work for work in CALLS if work in names]
    faults = tabulate_scipy(section, works, shrink, settings) if works else []
    faults += tabulate_dqrls(section, shrink, settings) if DQRLS in names else []
    if faults:
        sys.exit("\n    ".join(["these gave no figure:", *faults]))
