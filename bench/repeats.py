"""The parts of bench/run for programs that repeat a matrix, or never do."""

import importlib.util
import statistics
import sys

from lapack import INVERSE
from measuring import (
    BUILD,
    ROOT,
    UNCACHED,
    WARM,
    Case,
    announce,
    arguments,
    read_times,
    run,
    run_offloaded,
    run_reported,
)
from publishing import Row, Section, at_least, measure_at_most
from timing import BLAS, Timer

# What a repeated matrix is compared with, and the least speed-up. 1 / 1.05 is "within 5%".
REPEATS: dict[Case, tuple[str, float]] = {
    ("sgemv", 8192): ("OpenBLAS", 8.0),
    ("sgemv", 16384): ("OpenBLAS", 20.0),
    ("cg", 16384): ("OpenBLAS", 10.0),
    ("ssbmv", 1_000_000): ("OpenBLAS", 25.0),
    ("minres", 1_000_000): ("OpenBLAS", 5.0),
    ("minres", 1000): ("OpenBLAS", 1 / 1.03),
    ("fixed-a", 8192): ("the cache off", 5.0),
    ("new-gemv", 3072): ("OpenBLAS", 1 / 1.05),
    ("same-gemv", 3072): ("OpenBLAS", 1 / 1.05),
    ("new-gemm", 3072): ("the cache off", 1 / 1.05),
    ("same-gemm", 3072): ("the cache off", 1 / 1.05),
}
# Those that the manual shows, and what it calls them.
BRIEF_REPEATS: dict[Case, str] = {
    ("sgemv", 16384): "sgemv, n = 16384",
    ("ssbmv", 1_000_000): "ssbmv, n = 1,000,000, k = 64",
    ("fixed-a", 8192): "dgemm, A of order 8192, a new B of 64 columns",
}
LEAST_SIZE = 1000  # that bench_repeats takes


def time_repeat(case: Case, environment: dict[str, str], *wrapper: object) -> float:
    if case[0] == "cg":
        return read_times(run([*wrapper, sys.executable, ROOT / "bench/scipy_cg.py", case[1]], environment))[case]
    return read_times(run([*wrapper, BUILD / "bench/bench_repeats", *arguments([case])], environment))[case]


def cache(section: Section, timer: Timer) -> None:
    """Programs that repeat a matrix, with write tracking and without."""
    cases = [case for case in REPEATS if case[0] != "cg" or importlib.util.find_spec("scipy")]
    rows: list[Row] = []
    for case in BRIEF_REPEATS if timer.brief else cases:
        announce(arguments([case])[0])
        name, target = REPEATS[case]
        sized = (case[0], max(LEAST_SIZE, int(case[1]) // timer.shrink))
        # A few percent is less than a shared host drifts, so close races take turns, three times.
        rounds = [
            (
                time_repeat(sized, {} if name == "OpenBLAS" else UNCACHED),
                time_repeat(sized, WARM),
                time_repeat(sized, WARM, BUILD / "bench/bench_untracked"),
            )
            for _ in range(3 if target < 1 else 1)
        ]
        other, tracked, untracked = map(statistics.median, zip(*rounds, strict=True))
        what, faster = BRIEF_REPEATS.get(case, f"{case[0]}, n = {case[1]}"), other / tracked
        rows.append([what, name, other, tracked, faster, untracked, at_least(faster, target)])
    header = ["Compared with", "Its time", "gpushim", "Times faster", "gpushim without write tracking", "Target"]
    section.table(["Milliseconds", *header], rows)
    if not timer.brief and timer.shrink == 1:
        section.print_targets(bytes_sent())


def bytes_sent() -> list[Row]:
    trace = run([BUILD / "bench/bench_repeats", "fixed-a:8192"], WARM | {"GPUSHIM_LOG": "trace"})
    sent = [int(line.partition("bytes_up=")[2].split()[0]) for line in trace if "route=gpu" in line]
    inverse = run_reported([*BLAS, "median", f"{INVERSE}:2144"], WARM)[1]["dgetri"]
    again = inverse["bytes_up"] if inverse["gpu_calls"] else float("nan")
    return [
        measure_at_most("fixed-a, n = 8192: MiB sent by the last call, of which B is 4", sent[-1] / 2**20, 4),
        measure_at_most("dgetri on dgetrf's result: bytes sent", again, 0),
    ]


def churn(section: Section) -> None:
    """A program that allocates its matrices afresh for every call."""
    settling, window = 10, 50
    logged = WARM | {"GPUSHIM_LOG": "info"}
    rounds: list[list[float]] = []
    late_allocations = 0
    for line in run_offloaded([BUILD / "bench/bench_churn", 200, 2048], logged):
        if line.startswith("round"):
            rounds.append([float(word) for word in line.split()[1:]])
        late_allocations += len(rounds) >= settling and "allocated" in line
    early, late = (statistics.median(row[0] for row in part) for part in (rounds[settling:][:window], rounds[-window:]))
    section.at_most(f"200 rounds of sgemm, n = 2048: GPU allocations after round {settling}", late_allocations, 0)
    section.at_most(f"The same: time of the last {window} rounds ({late:.2f} ms) over the first", late / early, 1.1)
    section.at_most(
        f"The same: MiB of resident memory gained after round {settling}", rounds[-1][1] - rounds[settling][1], 1
    )
    large = run_offloaded([BUILD / "bench/bench_churn", 1, 16384], WARM)
    section.at_most("MiB of pinned memory with the driver's own, n = 2048", rounds[-1][2], 128)
    section.at_most("The same, n = 16384", float(large[-1].split()[-1]), 128)
