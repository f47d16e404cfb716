"""The part of bench/run that measures how well gpushim chooses a route with no profile.

Run as `bench/automatic.py FILE`, it also saves every call there as JSON, for tuning the policy.
"""

import json
import os
import random
import statistics
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from measuring import BUILD, PRELOAD, announce, describe_machine, run
from publishing import Section, markdown, measure_at_most

# Sizes are M, N, K and a batch's items, as bench/pattern.h reads them. Most lie where the routes cross.
SIZES = {
    "dgemv": "8 128 1024 3072 100000x64",
    "sgemv-T": "512 4096",
    "dsymv": "64 2048",
    "dgbmv": "1000x1000x4 50000x50000x16",
    "ssbmv": "1000x1000x8 50000x50000x32",
    "dtrmv": "100 2048",
    "dtrsv": "32 2048",
    "dgemm": "8 16 32 64 128 192 256 320 384 448 512 640 768 1024 2048 3072 20000x32x32 20000x128x128 2048x8x2048",
    "dgemm-TN": "32x32x50000 128x128x20000 512x512x8192",
    "dgemm-update": "512x512x64 2048x2048x16 2048x2048x128",
    "sgemm": "8 48 128 256 384 512 768 1024 3072 20000x64x64 64x4096x1024",
    "cgemm": "24 192 384 1024",
    "zgemm": "8 96 192 256 512 1024",
    "dgemmt": "64 384 1024",
    "dsymm": "16 256 512 1024 2048x32",
    "ssymm": "384 1024",
    "zhemm": "128 384",
    "dsyrk": "8 128 256 512 768 2048 64x64x50000 2048x2048x32",
    "ssyrk": "384 1024 256x256x10000",
    "zherk": "160 512",
    "dsyr2k": "32 256 512 1024",
    "cher2k": "192 640",
    "dtrmm": "16 256 512 1024 128x10000",
    "strmm": "384 1024",
    "dtrsm": "8 128 256 512 768 2048 2048x16",
    "dtrsm-R": "10000x64 4096x512",
    "strsm": "384 1024",
    "ztrsm": "256",
    "dgemm_batch": "8x8x8x16 8x8x8x10000 32x32x32x100 32x32x32x2000 128x128x128x64",
    "dsyrk_batch": "16x16x32x100 16x16x32x10000 64x64x256x200",
    "dgetrf_batch": "8x8x8x32 16x16x16x5000 64x64x64x200",
    "sgetrf_batch": "32x32x32x1000",
    "dgetri_batch": "8x8x8x2000 32x32x32x500",
    "dgetrf": "8 64 192 256 384 512 768 1024 3072 10000x64",
    "sgetrf": "128 512 1024 2048",
    "zgetrf": "256 768",
    "dgetrs": "32x32x1 512 1024x1024x32 2048x2048x1",
    "dgesv": "8x8x1 256x256x1 512 1024x1024x1",
    "sgesv": "384 1536x1536x4",
    "dgetri": "16 128 256 512 1024",
    "sgetri": "384",
    "dgecon": "64 512 1536",
    "dpotrf": "8 128 256 384 512 1024 2048",
    "spotrf-U": "512 1536",
    "zpotrf": "384",
    "dpotrs": "64x64x1 384 2048x2048x8",
    "dposv": "32 384x384x1 1024x1024x16",
    "dpotri": "48 256 768",
    "spocon": "128 1536",
    "dtrtrs": "24 512 2048x2048x4",
    "dtrtri": "32 384 1024",
    "dsytrf": "32 256 1024",
    "dsysv": "512x512x1",
    "dsytrs": "128 1024x1024x1",
    "dsytri": "128 512",
    "ztrsyl": "24 160",
    "dgeqp3": "32 192 512 4096x64",
    "dgelsy": "512x256x1",
    "dgeqrf": "8 96 192 256 512 2048 10000x32 4096x256",
    "sgeqrf": "384 5000x128",
    "zgeqrf": "192",
    "dorgqr": "32 256 768 5000x64",
    "dormqr": "48 384 4096x8x256",
    "dgels": "32x8x1 512x256x1 10000x64x4",
    "sgels": "2048x256x8",
    "dgelsd": "32x16x1 384x192x1 5000x128x1",
    "dgesdd": "8 64 128 256 768 4096x64",
    "dgesdd-N": "192 384",
    "sgesdd": "96 256",
    "dgesvd": "16 96 192 2048x48",
    "dsyev": "16 96 256",
    "dsyevd": "8 64 128 192 256 1024",
    "dsyevd-N": "256 512",
    "ssyevd": "160 384",
    "zheevd": "96 256",
    "dsyevr": "24 160 384",
    "dsygvd": "32 192 512",
    "dsygst": "128 768",
    "dgees": "48 160",
    "dgeev": "8 64 128 256",
    "sgeev": "96",
    "dgeevx": "24 96",
}
SHAPES = [f"{name}:{size}" for name, sizes in SIZES.items() for size in sizes.split()]
PROGRAM = BUILD / "bench/bench_shapes"
# One stall of the host can double a short series. So those shapes are timed in several processes, each of which
# learns from nothing and has its own order, and the median process counts.
PROCESSES = 3
SHORT_MICROSECONDS = 1500
WORK = ("flops", "columns", "items", "groups", "bytes_up", "bytes_down")  # as in a profile's sample


class Series(NamedTuple):
    """Consecutive calls of one shape in one mode."""

    shape: str
    mode: str
    routes: str  # c or g for each call
    microseconds: list[float]
    log: list[str]


class Timing(NamedTuple):
    """Microseconds for a mean call in each mode."""

    shape: str
    cpu: float
    gpu: float
    auto: float

    @property
    def better(self) -> float:
        return min(self.cpu, self.gpu)

    @property
    def ratio(self) -> float:
        return self.auto / self.better


def time_process(shapes: Sequence[str], seed: int, environment: dict[str, str]) -> list[Series]:
    announce(f"{len(shapes)} shapes")
    found: list[Series] = []
    log: list[str] = []
    for line in run([PROGRAM, *random.Random(seed).sample(shapes, len(shapes))], PRELOAD | environment):
        if line.partition(" ")[0] in shapes:
            shape, mode, *calls = line.split()
            found.append(Series(shape, mode, "".join(c[0] for c in calls), [float(c[1:]) for c in calls], log))
            log = []
        elif "GPUSHIM_LOG" in environment:
            log.append(line)
        else:
            print(line, file=sys.stderr)
    if not any("g" in series.routes for series in found):
        sys.exit("no call ran on a GPU")
    return found


def timings_of(process: Sequence[Series]) -> dict[str, Timing]:
    """Of two series in the same mode, the later counts."""
    means = {(series.shape, series.mode): statistics.mean(series.microseconds) for series in process}
    return {shape: Timing(shape, *(means[shape, mode] for mode in ("cpu", "gpu", "auto"))) for shape, _ in means}


def time_processes(first_environment: dict[str, str]) -> list[list[Series]]:
    first = time_process(SHAPES, 0, first_environment)
    short = [shape for shape, timing in timings_of(first).items() if timing.better < SHORT_MICROSECONDS]
    return [first, *(time_process(short, seed, {}) for seed in range(1, PROCESSES))]


def median_timings(processes: Sequence[Sequence[Series]]) -> list[Timing]:
    timings = [timings_of(process) for process in processes]
    repeats = [sorted((each[shape] for each in timings if shape in each), key=lambda t: t.ratio) for shape in SHAPES]
    return [each[len(each) // 2] for each in repeats]


def report(section: Section, timings: Sequence[Timing]) -> None:
    ranked = sorted(timings, key=lambda timing: timing.ratio)
    header = ["Microseconds for a mean call", "cpu", "gpu", "auto", "auto over the better"]
    print(markdown(header, ([*timing, timing.ratio] for timing in ranked)), end="")
    ratios = {
        "`auto`": [timing.ratio for timing in timings],
        "Always the CPU": [timing.cpu / timing.better for timing in timings],
        "Always the GPU": [timing.gpu / timing.better for timing in timings],
    }
    section.table(
        [f"Time over that of the better route, {len(timings)} shapes", "Median", "Mean", "Worst"],
        ([name, statistics.median(each), statistics.mean(each), max(each)] for name, each in ratios.items()),
    )
    section.print_targets(
        [
            measure_at_most("`auto` over the better route in 20 calls, mean", statistics.mean(ratios["`auto`"]), 1.08),
            measure_at_most(f"The same for the worst shape, {ranked[-1].shape}", ranked[-1].ratio, 1.5),
        ]
    )


def policy(section: Section) -> None:
    report(section, median_timings(time_processes({})))


def work_of(shape: str) -> dict[str, float]:
    """What the policy knows of a call. Empty if it has no work."""
    settings = {"GPUSHIM_MODE": "cpu", "GPUSHIM_RECORD": "stderr", "OPENBLAS_NUM_THREADS": "1"}
    start = f"sample {shape.partition(':')[0].partition('-')[0]} "
    samples = [line.split()[2:] for line in run([PROGRAM, shape], PRELOAD | settings) if line.startswith(start)]
    return dict(zip(WORK, map(float, samples[0]), strict=False)) if samples else {}


def policy_with_raw_data(file: Path) -> None:
    """The first process logs each call's predictions, which adds some microseconds to it in every mode."""
    section = Section("policy", publishes=False)
    processes = time_processes({"GPUSHIM_LOG": "trace"})
    announce("one call of each shape, for its work")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        work = dict(zip(SHAPES, pool.map(work_of, SHAPES), strict=True))
    file.write_text(json.dumps({"work": work, "processes": [[s._asdict() for s in each] for each in processes]}))
    report(section, median_timings(processes))
    section.close(describe_machine(needs_gpu=False))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: python3 bench/automatic.py FILE")
    policy_with_raw_data(Path(sys.argv[1]))
