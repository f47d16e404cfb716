"""The part of bench/run that sets the predictions of `gpushim advise` against what programs gain."""

import math
import re
import sys

from catalogue import PROGRAMS
from measuring import BUILD, PRELOAD, announce, run
from processes import time_process
from publishing import Row, Section, measure_at_least

MANY = "200 dgemm, n = 4096"
# Each command, and which word of its output both runs must agree on.
ADVISED: dict[str, tuple[list[object], int]] = {
    "Products and inverses in C, n = 4096": ([BUILD / "bench/bench_demo", 4096, 7], 1),
    "Principal components in NumPy, 3900x2600": (PROGRAMS["components"].command(), 0),
    "Random Fourier features in NumPy, n = 4096": (PROGRAMS["features"].command(), 0),
}


def compare(name: str, command: list[object], answer: int) -> tuple[float, float, float]:
    """The seconds alone and with gpushim, and their ratio."""
    announce(name)
    alone, preloaded = time_process(command, {}), time_process(command, PRELOAD)
    if not math.isclose(float(alone.words[answer]), float(preloaded.words[answer]), rel_tol=1e-6):
        sys.exit(f"{name}: the answer is {preloaded.words} with gpushim and {alone.words} without")
    return alone.seconds, preloaded.seconds, alone.seconds / preloaded.seconds


def predicted_speed_up(name: str, command: list[object]) -> str:
    announce(f"{name}, for advice")
    output = "\n".join(run([BUILD / "gpushim", "advise", "--gpu", "H100", "--", *command]))
    found = re.search(r"^Predicted speed-up: ([0-9.]+)x", output, re.MULTILINE)
    if not found:
        sys.exit(f"gpushim advise predicted nothing:\n{output}")
    return found[1]


def advice(section: Section) -> None:
    many = compare(MANY, [BUILD / "bench/bench_power", 4096, 200], 0)
    rows: list[Row] = [[MANY, *many, None]]
    for name, (command, answer) in ADVISED.items():
        predicted = predicted_speed_up(name, command)  # first, so that both timed runs find the program's files cached
        rows.append([name, *compare(name, command, answer), predicted])
    section.table(["Seconds", "OpenBLAS", "gpushim", "Times faster", "Predicted for an H100"], rows)
    section.print_targets([measure_at_least(f"{MANY}: times faster than OpenBLAS", many[-1], 10)])
