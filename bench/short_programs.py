"""Two programs that cannot gain from a GPU, and must not pay for one."""

import math
import statistics
import sys
from collections.abc import Iterable
from typing import NamedTuple

from measuring import BUILD, PRELOAD, announce
from processes import Run, time_process
from publishing import Row, Section, measure_at_most, with_range

ANSWER, LOADED_CUDA, THREADS = range(3)  # what bench_power prints


class Pairs(NamedTuple):
    title: str
    alone: list[Run]
    preloaded: list[Run]

    @property
    def gain(self) -> float:
        alone, preloaded = (statistics.median(run.seconds for run in runs) for runs in (self.alone, self.preloaded))
        return alone / preloaded

    def row(self) -> Row:
        times = (with_range([run.seconds for run in runs]) for runs in (self.alone, self.preloaded))
        return [self.title, *times, self.gain]

    def adds_at_most(self, percent: float) -> Row:
        return measure_at_most(f"{self.title}: percent that gpushim adds", 100 * (1 / self.gain - 1), percent)


def time_pairs(title: str, n: int, steps: int, turns: int) -> Pairs:
    announce(title)
    command = [BUILD / "bench/bench_power", n, steps]
    pairs = Pairs(title, [], [])
    for _ in range(turns):
        alone, preloaded = time_process(command, {}), time_process(command, PRELOAD)
        if not math.isclose(float(alone.words[ANSWER]), float(preloaded.words[ANSWER]), rel_tol=1e-6):
            sys.exit(f"the answer is {preloaded.words[ANSWER]} with gpushim and {alone.words[ANSWER]} without")
        if preloaded.remark:
            sys.exit(preloaded.remark)
        pairs.alone.append(alone)
        pairs.preloaded.append(preloaded)
    return pairs


def small_calls(shrink: int) -> tuple[Row, list[Row]]:
    """Its row of times, and its targets."""
    steps = 500_000 // shrink**2
    pairs = time_pairs(f"{steps:,} dgemm, n = 32", 32, steps, turns=11)
    loaded = sum(int(run.words[LOADED_CUDA]) for run in pairs.preloaded)
    alone, preloaded = (max(int(run.words[THREADS]) for run in runs) for runs in (pairs.alone, pairs.preloaded))
    return pairs.row(), [
        measure_at_most(f"{pairs.title}: runs that loaded CUDA", loaded, 0),
        measure_at_most(f"{pairs.title}: threads that gpushim adds", preloaded - alone, 0),
        pairs.adds_at_most(2),
    ]


def one_dgemm(shrink: int) -> tuple[Row, list[Row]]:
    """Its row of times, and its target."""
    n = 2048 // shrink
    pairs = time_pairs(f"One dgemm, n = {n}", n, 1, turns=15)
    return pairs.row(), [pairs.adds_at_most(5)]


SHORT = {"small_calls": small_calls, "one_dgemm": one_dgemm}


def tabulate_short(section: Section, names: Iterable[str], shrink: int) -> None:
    found = [SHORT[name](shrink) for name in names]
    section.table(["Seconds of a short program", "OpenBLAS", "gpushim", "Times faster"], (row for row, _ in found))
    section.print_targets([target for _, targets in found for target in targets])
