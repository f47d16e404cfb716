"""The part of bench/run for matrices that are larger than the GPU memory which gpushim may use."""

import re
import sys

from measuring import Case, announce, arguments, read_times, run_offloaded
from publishing import Row, Section, measure_at_most
from timing import BLAS, LAPACK, Program, Timer

GIB = 2**30
LIMIT = 2 * GIB
MOST_SECONDS = 40  # ends a run that fell back to the CPU
# What each case is called, its program, its number of matrices, and how many times as long it may take under the limit.
CASES: dict[Case, tuple[str, Program, int, float]] = {
    ("dgemm", 16384): ("dgemm", BLAS, 3, 1.5),
    ("dpotrf-lower", 24000): ("dpotrf", LAPACK, 1, 3),
    ("dgetrf", 24000): ("dgetrf", LAPACK, 1, 3),
}


def time_limited(timer: Timer, program: Program, case: Case) -> tuple[float, float]:
    """The milliseconds, and the most GiB held. A dry run's limit shrinks with its matrices."""
    announce(f"{case[0]} under the limit")
    small, scale = timer.shrunk(case), timer.shrink**2
    settings = timer.settings | {"GPUSHIM_MEMORY": str(LIMIT // scale), "GPUSHIM_LOG": "info"}
    lines = run_offloaded(["timeout", MOST_SECONDS, *program, "median", *arguments([small])], settings)
    held = re.findall(r"on the GPU; holding (\d+)", "\n".join(lines))
    if not held:
        sys.exit("the log shows no allocation on the GPU")
    return read_times(lines)[small], max(map(int, held)) * scale / GIB


def beyond(section: Section, timer: Timer) -> None:
    rows: list[Row] = []
    targets = []
    for case, (routine, program, matrices, most) in CASES.items():
        limited, held = time_limited(timer, program, case)
        free = timer.gpushim(program, [case])[case]
        what = f"{routine}, n = {case[1]}"
        rows.append([what, matrices * 8 * int(case[1]) ** 2 / GIB, free, limited, limited / free, held])
        targets.append(measure_at_most(f"{what}: times the time with no limit", limited / free, most))
        targets.append(measure_at_most(f"{what}: most GiB held", held, LIMIT / GIB))
    header = ["GiB of matrices", "Milliseconds with no limit", f"With {LIMIT // GIB} GiB", "Times as long"]
    section.table(["Call", *header, "Most GiB held"], rows)
    section.print_targets(targets)
