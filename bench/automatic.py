"""The part of bench/run that measures how well gpushim chooses a route with no profile.

Run as `bench/automatic.py FILE`, it also saves every call there as it is made, for tuning the policy.
"""

import os
import random
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TextIO

from measuring import BUILD, PRELOAD, announce, describe_machine, environment_with, run
from publishing import Section, markdown, measure_at_most

# Sizes are M, N, K and a batch's items, as bench/pattern.h reads them. Most lie where the routes cross.
SIZES = {
    "dgemv": "8 1024 20000x64",
    "sgemv-T": "2048",
    "dsymv": "64 1024",
    "dgbmv": "20000x20000x16",
    "ssbmv": "1000x1000x8",
    "dtrmv": "100 1024",
    "dtrsv": "32 1024",
    "dgemm": "8 64 128 192 256 384 512 768 1024 2048 20000x32x32 10000x128x128 2048x8x2048",
    "dgemm-TN": "32x32x50000 128x128x20000",
    "dgemm-update": "512x512x64 2048x2048x16",
    "sgemm": "48 256 512 768 1024 2048 20000x64x64",
    "cgemm": "24 192 512",
    "zgemm": "96 192 256 768",
    "dgemmt": "64 384",
    "dsymm": "16 256 768 2048x32",
    "ssymm": "384",
    "zhemm": "128 384",
    "dsyrk": "8 256 512 1536 64x64x50000",
    "ssyrk": "384 256x256x10000",
    "zherk": "160 512",
    "dsyr2k": "32 256 768",
    "cher2k": "192",
    "dtrmm": "16 256 1024 128x10000",
    "strmm": "384",
    "dtrsm": "8 256 512 1536 2048x16",
    "dtrsm-R": "10000x64",
    "strsm": "768",
    "ztrsm": "256",
    "dgemm_batch": "8x8x8x16 8x8x8x10000 32x32x32x100 128x128x128x64",
    "dsyrk_batch": "16x16x32x100 64x64x256x200",
    "dgetrf_batch": "8x8x8x32 16x16x16x5000 64x64x64x200",
    "sgetrf_batch": "32x32x32x1000",
    "dgetri_batch": "8x8x8x2000 32x32x32x500",
    "dgetrf": "8 192 384 512 1024 2048 10000x64",
    "sgetrf": "128 768",
    "zgetrf": "256",
    "dgetrs": "32x32x1 512 2048x2048x1",
    "dgesv": "8x8x1 256x256x1 1024x1024x1",
    "sgesv": "384",
    "dgetri": "16 128 256 768",
    "dgecon": "64 512",
    "dpotrf": "8 128 256 512 1536",
    "spotrf-U": "512",
    "zpotrf": "384",
    "dpotrs": "64x64x1 384 2048x2048x8",
    "dposv": "32 384x384x1",
    "dpotri": "48 256 768",
    "spocon": "128 1536",
    "dtrtrs": "24 512",
    "dtrtri": "32 384",
    "dsytrf": "32 256 768",
    "dsysv": "384x384x1",
    "dsytrs": "128 1024x1024x1",
    "dsytri": "128 384",
    "ztrsyl": "24 128",
    "dgeqp3": "32 192 4096x64",
    "dgelsy": "384x192x1",
    "dgeqrf": "8 96 192 512 1536 10000x32",
    "sgeqrf": "384 5000x128",
    "zgeqrf": "192",
    "dorgqr": "32 256 5000x64",
    "dormqr": "48 384 4096x8x256",
    "dgels": "32x8x1 512x256x1 10000x64x4",
    "dgelsd": "32x16x1 384x192x1",
    "dgesdd": "8 64 128 512 4096x64",
    "dgesdd-N": "96 192",
    "sgesdd": "96",
    "dgesvd": "16 96 2048x48",
    "dsyev": "16 96",
    "dsyevd": "8 64 128 256 768",
    "dsyevd-N": "128 256",
    "ssyevd": "160",
    "zheevd": "96",
    "dsyevr": "24 160",
    "dsygvd": "32 192",
    "dsygst": "128 768",
    "dgees": "48 96",
    "dgeev": "8 64 160",
    "sgeev": "96",
    "dgeevx": "24",
}
SHAPES = [f"{name}:{size}" for name, sizes in SIZES.items() for size in sizes.split()]
PROGRAM = BUILD / "bench/bench_shapes"
# One stall of the host can double a series. So all but the longest shapes are timed in further processes, until most
# of them agree, and the median counts. Each process learns from nothing, and has its own order.
MOST_PROCESSES = 5
LONG_MICROSECONDS = 4000
AGREEMENT = 0.1
# On a slow host, whatever has not been timed by then is left out.
FIRST_PROCESS_SECONDS = 34
ALL_SECONDS = 65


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


def lines_until(deadline: float, shapes: Sequence[str]) -> Iterator[str]:
    """What the program prints, as it comes."""
    environment = environment_with(PRELOAD)
    with subprocess.Popen(
        [PROGRAM, *shapes], env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        timer = threading.Timer(deadline - time.monotonic(), process.kill)
        timer.daemon = True
        timer.start()
        yield from (line for line in process.stdout or () if line.endswith("\n"))
        timer.cancel()
    if process.returncode != 0 and time.monotonic() < deadline:
        sys.exit(f"{PROGRAM} failed")


def time_process(shapes: Sequence[str], seed: int, deadline: float, raw: TextIO | None) -> dict[str, Timing]:
    announce(f"{len(shapes)} shapes")
    order = random.Random(seed).sample(shapes, len(shapes))
    means: dict[tuple[str, str], float] = {}  # of two series in the same mode, the later counts
    for line in lines_until(deadline, order):
        if raw:
            print(seed, f"{deadline - time.monotonic():.2f}", line, end="", file=raw)
        if line.partition(" ")[0] in shapes:
            shape, mode, on_gpu, *calls = line.split()
            if mode == "gpu" and on_gpu == "0":
                print(f"{shape} did not run on the GPU", file=sys.stderr)
            means[shape, mode] = statistics.mean(map(float, calls))
        else:
            print(line, end="", file=sys.stderr)
    done = [shape for shape in shapes if (shape, "auto") in means]
    if len(done) < len(shapes):
        print(f"Time ran out after {len(done)} of {len(shapes)} shapes", file=sys.stderr)
    return {shape: Timing(shape, *(means[shape, mode] for mode in ("cpu", "gpu", "auto"))) for shape in done}


def median_of(timings: Sequence[Timing]) -> Timing:
    """Of an even number, the worse in the middle."""
    return sorted(timings, key=lambda timing: timing.ratio)[len(timings) // 2]


def is_settled(timings: Sequence[Timing]) -> bool:
    middle = median_of(timings)
    if len(timings) == 1:
        return middle.better > LONG_MICROSECONDS
    return 2 * sum(abs(timing.ratio - middle.ratio) <= AGREEMENT for timing in timings) > len(timings)


def time_shapes(raw: TextIO | None = None) -> list[Timing]:
    start = time.monotonic()
    found = {shape: [timing] for shape, timing in time_process(SHAPES, 0, start + FIRST_PROCESS_SECONDS, raw).items()}
    if not found:
        sys.exit("no shape was timed")
    for seed in range(1, MOST_PROCESSES):
        unsettled = [shape for shape, timings in found.items() if not is_settled(timings)]
        if not unsettled or time.monotonic() > start + ALL_SECONDS:
            break
        for shape, timing in time_process(unsettled, seed, start + ALL_SECONDS, raw).items():
            found[shape].append(timing)
    return [median_of(timings) for timings in found.values()]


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
    report(section, time_shapes())


def work_of(shape: str) -> str:
    """What the policy knows of a call, as a profile's sample."""
    settings = {"GPUSHIM_MODE": "cpu", "GPUSHIM_RECORD": "stderr", "OPENBLAS_NUM_THREADS": "1"}
    start = f"sample {shape.partition(':')[0].partition('-')[0]} "
    return next(f"work {shape} {line}" for line in run([PROGRAM, shape], PRELOAD | settings) if line.startswith(start))


def policy_with_raw_data(file: Path) -> None:
    """A line of the file is the process, the seconds that it had left, and a line that it printed. The work follows."""
    section = Section("policy", publishes=False)
    with file.open("w", buffering=1) as raw, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        report(section, time_shapes(raw))
        section.close(describe_machine(needs_gpu=False))
        print(*pool.map(work_of, SHAPES), sep="\n", file=raw)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: python3 bench/automatic.py FILE")
    policy_with_raw_data(Path(sys.argv[1]))
