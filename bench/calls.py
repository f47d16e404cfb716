"""The parts of bench/run for dgemm and sgemm: at every size, and with each kind of arithmetic."""

import itertools
import statistics
import sys
from typing import NamedTuple

from measuring import Case, Times, announce, arguments, run_offloaded
from publishing import Row, Section, at_least, with_range
from timing import BLAS, Timer, order, title

PLOTTED = ["dgemm", "sgemm"]
SIZES = [128, 256, 512, 1024, 2144, 4096, 8192, 16384]
LARGEST_ON_THE_CPU = 8192
TIMES_NVBLAS: Times = {("dgemm", n): 4.0 for n in (2144, 4096, 8192)} | {
    (work, n): 3.5 for work in ("sgemm", "dsyrk") for n in (4096, 8192)
}

# For each value of GPUSHIM_MATH, the cases that it may change.
SINGLE: list[Case] = [("sgemm", 8192), ("sgemm", 16384)]
ARITHMETIC: dict[str, list[Case]] = {
    "ieee": [*SINGLE, ("dgemm", 8192)],
    "tf32": SINGLE,
    "emulate": [*SINGLE, ("dgemm", 8192)],
}
MOST_ERROR, MOST_TF32_ERROR = {"sgemm": 5e-5, "dgemm": 1e-13}, 2e-3


class Sample(NamedTuple):
    milliseconds: float
    error: float


def time_products(timer: Timer, cases: list[Case]) -> dict[str, Times]:
    """By the columns' names. gpushim goes first, so that a refusal wastes little time."""
    shim, floor, nvblas = timer.gpushim(BLAS, cases), timer.floor(cases), timer.nvblas(cases)
    openblas = timer.openblas(BLAS, (case for case in cases if order(case) <= LARGEST_ON_THE_CPU))
    return {"OpenBLAS": openblas, "NVBLAS": nvblas, "gpushim": shim, "Floor": floor}


def calls(section: Section, timer: Timer) -> None:
    cases: list[Case] = [(work, n) for work in PLOTTED for n in SIZES]
    cases += [] if timer.brief else [case for case in TIMES_NVBLAS if case not in cases]
    columns = time_products(timer, cases)

    def row(case: Case) -> Row:
        faster = columns["NVBLAS"][case] / columns["gpushim"][case]
        goal = at_least(faster, TIMES_NVBLAS[case]) if case in TIMES_NVBLAS else None
        return [title(case), *(times.get(case) for times in columns.values()), faster, goal]

    section.print_table(["Milliseconds", *columns, "Times faster than NVBLAS", "Target"], map(row, cases))
    panels = {
        work: {
            name: [(n, 2 * n**3 / times[work, n] / 1e9) for n in SIZES if (work, n) in times]
            for name, times in columns.items()
        }
        for work in PLOTTED
    }
    caption = "Speed against size of dgemm and sgemm, for OpenBLAS, NVBLAS, gpushim and the floor"
    section.plot("speed.svg", caption, "curves", panels=panels, unit="TFLOP/s, copies included")


def time_arithmetic(timer: Timer, mode: str) -> dict[Case, Sample]:
    """In one process."""
    announce(f"GPUSHIM_MATH={mode}")
    cases = ARITHMETIC[mode]
    command = [*BLAS, "error", *arguments(map(timer.shrunk, cases))]
    lines = run_offloaded(command, timer.settings | {"GPUSHIM_MATH": mode})
    samples = [Sample(*map(float, line.split()[2:])) for line in lines if not line.startswith("gpushim:")]
    found = dict(zip(cases, samples, strict=True))
    for case, (_, error) in found.items():
        if not error < (MOST_TF32_ERROR if mode == "tf32" else MOST_ERROR[case[0]]):
            sys.exit(f"{title(case)} is wrong with {mode}: its relative error is {error}")
    return found


def math(section: Section, timer: Timer) -> None:
    found: dict[Case, dict[str, list[Sample]]] = {}
    for _, mode in itertools.product(range(timer.processes), ARITHMETIC):
        for case, sample in time_arithmetic(timer, mode).items():
            found.setdefault(case, {}).setdefault(mode, []).append(sample)
    rows: list[Row] = []
    for case, modes in found.items():
        ieee = statistics.median(sample.milliseconds for sample in modes["ieee"])
        for mode, samples in modes.items():
            times, error = [sample.milliseconds for sample in samples], max(sample.error for sample in samples)
            rows.append([title(case), f"`{mode}`", with_range(times), ieee / statistics.median(times), f"{error:.1e}"])
    section.table(["Call", "`GPUSHIM_MATH`", "Milliseconds", "Times faster than `ieee`", "Relative error"], rows)
