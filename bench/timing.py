"""Times single calls with gpushim and with what it is compared with. Parts that need the same figure share it."""

import math
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from measuring import (
    BUILD,
    ROOT,
    UNCACHED,
    Case,
    Times,
    announce,
    arguments,
    describe_gpu,
    read_times,
    run,
    run_offloaded,
)

# Each takes a mode and cases.
Program = list[object]
BLAS: Program = [BUILD / "bench/bench_calls"]
LAPACK: Program = [BUILD / "bench/bench_lapack"]
WHEELS: Program = [sys.executable, ROOT / "bench/lapack_wheels.py"]

LARGEST_ON_EITHER_ROUTE = 1024
TALL = {"dgelsd"}  # whose size is only the number of columns
NVBLAS_TILES = (2048, 4096)


def order(case: Case) -> int:
    return max(map(int, str(case[1]).split("x")))


def title(case: Case) -> str:
    return f"{case[0]}, {'n = ' * isinstance(case[1], int)}{case[1]}"


def with_no_routine_twice(cases: Iterable[Case]) -> list[list[Case]]:
    """Groups for a process each. A report adds up a routine's calls, so one case could hide another's route."""
    groups: list[list[Case]] = []
    for case in cases:
        routine = re.split("[-+]", case[0])[0]
        group = next((g for g in groups if routine not in (re.split("[-+]", work)[0] for work, _ in g)), None)
        if group is None:
            groups.append(group := [])
        group.append(case)
    return groups


def time_nvblas(cases: list[Case], tile: int) -> Times:
    with tempfile.NamedTemporaryFile("w") as file:
        file.write("NVBLAS_LOGFILE /dev/null\nNVBLAS_CPU_BLAS_LIB libopenblas.so.0\nNVBLAS_GPU_LIST 0\n")
        file.write(f"NVBLAS_TILE_DIM {tile}\nNVBLAS_AUTOPIN_MEM_ENABLED\n")
        file.flush()
        library = (BUILD / "bench/nvblas_path").read_text()
        library = library if Path(library).exists() else Path(library).name  # built on another machine
        settings = {"LD_PRELOAD": library, "NVBLAS_CONFIG_FILE": file.name}
        return read_times(run([*BLAS, "median", *arguments(cases)], settings))


class Timer:
    """Times are in milliseconds. A dry run makes smaller calls, and files their times under the full sizes."""

    def __init__(self, shrink: int = 1, brief: bool = False) -> None:
        self.shrink = shrink
        self.brief = brief  # only what docs/performance.md shows is wanted
        # For figures that are differences between near times: where a process's memory lies changes its speed.
        self.processes = 5 if shrink == 1 else 1
        self.settings = UNCACHED | ({"GPUSHIM_MODE": "gpu"} if shrink > 1 else {})  # `auto` would refuse such sizes
        self.known: dict[str, Times] = defaultdict(dict)

    def shrunk(self, case: Case) -> Case:
        work, size = case
        if isinstance(size, int):
            return work, size // self.shrink
        return work, "x".join(str(int(n) // self.shrink) for n in size.split("x"))

    def recall(self, side: str, cases: Iterable[Case], measure: Callable[[list[Case]], Times]) -> Times:
        """Measures those that are not known yet, the smallest first."""
        cases, known = list(cases), self.known[side]
        if missing := sorted(dict.fromkeys(case for case in cases if case not in known), key=order):
            announce(f"{side}: {', '.join(dict.fromkeys(work for work, _ in missing))}")
            times = measure([self.shrunk(case) for case in missing])
            known |= {case: times[self.shrunk(case)] for case in missing}
        return {case: known[case] for case in cases}

    def gpushim(self, program: Program, cases: Iterable[Case]) -> Times:
        """Refuses a large case that does not run on the GPU."""

        def measure(cases: list[Case]) -> Times:
            limit = LARGEST_ON_EITHER_ROUTE // self.shrink
            small = [case for case in cases if order(case) <= limit and case[0] not in TALL]
            # The largest goes first, and starts the GPU.
            lines = run([*program, "median", *arguments(reversed(small))], self.settings) if small else []
            for group in with_no_routine_twice(case for case in cases if case not in small):
                lines += run_offloaded([*program, "median", *arguments(group)], self.settings)
            return read_times(lines)

        return self.recall("gpushim", cases, measure)

    def openblas(self, program: Program, cases: Iterable[Case]) -> Times:
        return self.recall("OpenBLAS", cases, lambda cases: read_times(run([*program, "baseline", *arguments(cases)])))

    def nvblas(self, cases: Iterable[Case]) -> Times:
        """At its best. NaN on the fake GPU, where NVIDIA's libraries cannot run."""

        def measure(cases: list[Case]) -> Times:
            tiled = [time_nvblas(cases, tile) for tile in NVBLAS_TILES if describe_gpu()]
            return {case: min((times[case] for times in tiled), default=math.nan) for case in cases}

        return self.recall("NVBLAS", cases, measure)

    def floor(self, cases: Iterable[Case]) -> Times:
        """NaN on the fake GPU."""

        def measure(cases: list[Case]) -> Times:
            if not describe_gpu():
                return dict.fromkeys(cases, math.nan)
            lines = run([BUILD / "bench/bench_floor", *arguments(cases)])[1:]
            self.known["kernel"] |= read_times(line.rsplit(maxsplit=2)[0] for line in lines)
            return read_times(lines)

        return self.recall("floor", cases, measure)

    def kernel(self, case: Case) -> float:
        """cuBLAS's alone, on operands that are on the GPU."""
        self.floor([case])
        return self.known["kernel"].get(self.shrunk(case), math.nan)
