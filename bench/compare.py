"""The part of bench/run that sets this build against an earlier one. It is not published."""

import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from measuring import BUILD, ROOT, announce, environment_with, run
from publishing import Section, at_least, at_most

RELEASE = "d5dc224"
LEAST_GAIN_FROM_THREADS = 1.5
SMALL_ROUNDS_IN_A_ROUND = 6  # they start no GPU, so they are cheap


class Measure(NamedTuple):
    title: str
    work: str
    n: int
    turns: int  # of each build in a round
    seconds: float  # of a turn, which has at least one call
    threads: int = 1
    most_percent_slower: float = 3

    @property
    def name(self) -> str:
        return f"{self.work}:{self.n}"


OFFLOADED = [
    Measure("dgemm", "dgemm", 512, 8, 0.02),
    Measure("dgemm", "dgemm", 2144, 8, 0.03),
    Measure("dgemm", "dgemm", 8192, 8, 0.06),
    Measure("dgetrf+dgetri", "dgetrf+dgetri", 2144, 6, 0.06),
    Measure("dgetrf+dgetri", "dgetrf+dgetri", 8192, 4, 0, most_percent_slower=-15),
    Measure("dpotrf", "dpotrf-lower", 8192, 6, 0, most_percent_slower=-15),
    Measure("dgeqrf", "dgeqrf", 4096, 6, 0, most_percent_slower=-15),
    Measure("dsyevd", "dsyevd", 4096, 4, 0),
    Measure("Repeated sgemv", "sgemv", 8192, 8, 0.02),
    Measure("dsyevd from 16 threads", "dsyevd", 700, 2, 0.3, threads=16),
]
FORWARDED = Measure("Forwarded dgemm, in ns", "small-dgemm", 4, 6, 0.002)
COMPARED = [measure.name for measure in [*OFFLOADED, FORWARDED]]

Pair = tuple[float, float]  # milliseconds of the old build and of the new


def old_library(old: str) -> Path:
    """`old` is a library, or a commit, which is built once."""
    if Path(old).is_file():
        return Path(old).resolve()
    if old.endswith(".so"):
        sys.exit(f"there is no library {old}")
    folder = BUILD / "old" / run(["git", "-C", ROOT, "rev-parse", "--short", f"{old}^{{commit}}"])[0]
    if not (folder / "libgpushim.so").exists():
        print(f"Building {old} in {folder}", file=sys.stderr)
        (folder / "source").mkdir(parents=True, exist_ok=True)
        run(["git", "-C", ROOT, "archive", "--output", folder / "source.tar", old])
        run(["tar", "-xf", folder / "source.tar", "-C", folder / "source"])
        same = (
            "GPUSHIM_GPU_ARCH:",
            "GPUSHIM_CUDA_WHEELS_DIR:",
            "CMAKE_BUILD_TYPE:",
            "CMAKE_C_COMPILER:",
            "CUDAToolkit_NVCC_EXECUTABLE:",
        )
        settings = [f"-D{line}" for line in (BUILD / "CMakeCache.txt").read_text().split("\n") if line.startswith(same)]
        run(["cmake", "-S", folder / "source", "-B", folder, "-DGPUSHIM_TESTS=OFF", *settings])
        run(["cmake", "--build", folder, "--target", "gpushim", "--parallel", 4])
    return folder / "libgpushim.so"


def ask(programs: list[subprocess.Popen[str]], request: str) -> list[float]:
    """The programs work on it side by side."""
    for program in programs:
        print(request, file=program.stdin, flush=True)
    answers = [program.stdout.readline() if program.stdout else "" for program in programs]
    if not all(answers):
        sys.exit(f"bench_turns ended at the request '{request}'")
    return [float(answer) for answer in answers]


def take_turns(programs: list[subprocess.Popen[str]], measure: Measure) -> Pair:
    """In the order old, new, new, old, so that a drift meets both alike."""
    ask(programs, f"{measure.work} {measure.n} {measure.threads}")
    times: list[list[float]] = [[], []]
    for turn in range(2 * measure.turns):
        which = (turn + 1) // 2 % 2
        times[which] += ask([programs[which]], f"time {measure.seconds}")
    ask(programs, "check")
    return statistics.median(times[0]), statistics.median(times[1])


def run_round(libraries: list[Path], measures: list[Measure], settings: list[dict[str, str]]) -> list[Pair]:
    """With a fresh process for each build, since where its memory happens to lie changes its speed."""
    with ExitStack() as stack:
        programs = [
            stack.enter_context(
                subprocess.Popen(
                    BUILD / "bench/bench_turns",
                    env=environment_with({"LD_PRELOAD": str(library)} | own),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                )
            )
            for library, own in zip(libraries, settings, strict=True)
        ]
        return [take_turns(programs, measure) for measure in measures]


def run_offloaded_round(libraries: list[Path], measures: list[Measure]) -> tuple[list[Pair], str]:
    """Also returns the GPU's name. Refuses the figures if any call ran on the CPU."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("old", "new")]
        pairs = run_round(libraries, measures, [{"GPUSHIM_MODE": "gpu", "GPUSHIM_REPORT": str(path)} for path in paths])
        reports = {path.name: json.loads(path.read_text()) for path in paths}
    for build, report in reports.items():
        for name, counts in report["routines"].items():
            if set(counts["reasons"]) - {"workspace_query"}:
                sys.exit(f"{name} did not stay on the GPU in the {build} build: {counts['reasons']}")
    return pairs, reports["new"]["gpu"]


def summary(pairs: list[Pair]) -> tuple[float, float, float, float]:
    """The two median times, the median of new over old, and that one's standard error in percent."""
    ratios = [new / old for old, new in pairs]
    ratio = statistics.median(ratios)
    error = 1.25 * statistics.stdev(ratios) / math.sqrt(len(ratios)) / ratio
    return statistics.median(old for old, _ in pairs), statistics.median(new for _, new in pairs), ratio, 100 * error


def compare(section: Section, names: Collection[str], old: str, seconds: float, shrink: int) -> str:
    """Makes as many rounds as fit in `seconds`, and at least two. Returns the GPU's name."""
    libraries = [old_library(old), BUILD / "libgpushim.so"]
    measures = [m._replace(n=m.n // shrink, seconds=m.seconds / shrink) for m in OFFLOADED if m.name in names]
    found: dict[Measure, list[Pair]] = {measure: [] for measure in measures}
    gpu = "no GPU"
    start, last, rounds = time.monotonic(), 0.0, 0
    while rounds < 2 or time.monotonic() + last < start + seconds:
        began, rounds = time.monotonic(), rounds + 1
        announce(f"both builds, round {rounds}")
        pairs, gpu = run_offloaded_round(libraries, measures) if measures else ([], gpu)
        for measure, pair in zip(measures, pairs, strict=True):
            found[measure].append(pair)
        for _ in range(SMALL_ROUNDS_IN_A_ROUND if FORWARDED.name in names else 0):
            [(before, after)] = run_round(libraries, [FORWARDED], [{}, {}])
            found.setdefault(FORWARDED, []).append((1e6 * before, 1e6 * after))
        last = time.monotonic() - began

    alone: list[list[object]] = []
    together: list[list[object]] = []
    for measure, pairs in found.items():
        before, after, ratio, noise = summary(pairs)
        title = f"{measure.title}, n = {measure.n}"
        if measure.threads == 1:
            percent = 100 * (ratio - 1)
            alone.append([title, before, after, percent, noise, at_most(percent, measure.most_percent_slower, "%")])
        else:
            goal = at_least(1 / ratio, LEAST_GAIN_FROM_THREADS)
            together.append([title, 1e3 / before, 1e3 / after, 1 / ratio, noise, goal])
    noise_title = f"Standard error of {rounds} rounds, in percent"
    if alone:
        section.table(["Milliseconds", "Old", "New", "Percent slower", noise_title, "Target"], alone)
    if together:
        section.table(["Calls per second", "Old", "New", "Times the old", noise_title, "Target"], together)
    return gpu
