"""Runs one program of the catalogue in each of the ways that are compared, by turns."""

import functools
import math
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from catalogue import Program
from measuring import PRELOAD, announce, environment_with
from processes import Run, time_outside_calls, time_process, time_started
from saved_runs import SavedRuns, key_of

OPENBLAS, MKL, CUPY, GPUSHIM, STARTED, FLOOR = "OpenBLAS", "MKL", "CuPy", "gpushim", "GPU started", "Floor"
# The least sleep, which every such run costs. Processes that start together queue in the driver.
HEAD_START_SECONDS, SECONDS_FOR_A_FURTHER_PROCESS = 2.0, 0.4
WARM_UP_SHRINK = 16


class Plan(NamedTuple):
    rounds: int = 3
    shrink: int = 1
    mkl_python: str | None = None
    mkl_library: Path | None = None
    brief: bool = False  # without the runs that only explain a gain: GPU started, and the floor


class Way(NamedTuple):
    name: str
    command: list[object]
    time: Callable[[list[object]], Run]
    files: list[Path]  # that its time depends on
    warm_up: list[object] | None = None  # a short command that reads the same packages


class Result(NamedTuple):
    program: Program
    seconds: dict[str, list[float]]  # for each way, those of its runs that are not in doubt
    remarks: list[str]

    def median(self, way: str) -> float:
        """NaN if there is no figure."""
        return statistics.median(self.seconds.get(way) or [math.nan])

    @property
    def gain(self) -> float:
        return self.median(OPENBLAS) / self.median(GPUSHIM)

    @property
    def gain_over_best(self) -> float:
        """Over the fastest single run of either CPU library."""
        return min(self.seconds[OPENBLAS] + self.seconds.get(MKL, []), default=math.nan) / self.median(GPUSHIM)


@functools.cache
def can_import(package: str, python: str = sys.executable) -> bool:
    command = [python, "-c", f"import {package}"]
    return subprocess.run(command, env=environment_with({}), capture_output=True, check=False).returncode == 0


def ways_to_run(program: Program, plan: Plan) -> list[Way]:
    def baseline(name: str, which: Program, python: str = sys.executable, preload: Path | None = None) -> Way:
        time = functools.partial(time_process, environment={"LD_PRELOAD": str(preload)} if preload else {})
        files = [which.file, preload] if preload else [which.file]
        return Way(name, which.command(plan.shrink, python), time, files, which.command(WARM_UP_SHRINK, python))

    def preloaded(name: str, time: Callable[[list[object]], Run]) -> Way:
        return Way(name, program.command(plan.shrink), time, [program.file, Path(PRELOAD["LD_PRELOAD"])])

    head_start = (HEAD_START_SECONDS + SECONDS_FOR_A_FURTHER_PROCESS * (program.processes - 1)) / plan.shrink**0.5
    ways = [
        baseline(OPENBLAS, program),
        preloaded(GPUSHIM, functools.partial(time_process, environment=PRELOAD)),
    ]
    if not plan.brief:
        ways.append(preloaded(STARTED, functools.partial(time_started, head_start=head_start)))
        ways.append(preloaded(FLOOR, functools.partial(time_outside_calls, threads=program.threads)))
    if program.needs and plan.mkl_python and can_import(program.needs, plan.mkl_python):
        ways.append(baseline(MKL, program, python=plan.mkl_python))
    if not program.needs and plan.mkl_library:
        ways.append(baseline(MKL, program, preload=plan.mkl_library))
    if program.in_cupy().file.exists() and can_import("cupy"):
        ways.append(baseline(CUPY, program.in_cupy()))
    return ways


def schedule(ways: list[Way], rounds: int) -> list[tuple[int, Way]]:
    """Every other round runs backwards, so that a drift meets all ways alike. The floor costs a whole run on the CPU
    and its calls' noise cancels, so it is measured once."""
    again = [way for way in ways if way.name != FLOOR]
    return [(turn, way) for turn in range(rounds) for way in (again if turn else ways)[:: -1 if turn % 2 else 1]]


def check_answer(program: Program, way: Way, run: Run, expected: Run) -> None:
    if not math.isclose(float(run.words[0]), float(expected.words[0]), rel_tol=program.tolerance):
        sys.exit(f"the answer is {run.words[0]} in the run '{way.name}', and {expected.words[0]} with OpenBLAS")


def contest(program: Program, plan: Plan, saved: SavedRuns) -> Result:
    """Stops if a run fails or its answer differs."""
    announce(program.name)
    ways = ways_to_run(program, plan)
    result = Result(program, {way.name: [] for way in ways}, [])
    warm: set[str] = set()
    first = None
    for turn, way in schedule(ways, plan.rounds):
        key = key_of([way.name, turn, *way.command], way.files)
        kept = saved.find(key)
        if not kept and way.warm_up and way.name not in warm and plan.shrink == 1:
            way.time(way.warm_up)
            warm.add(way.name)
        run = kept or way.time(way.command)
        first = first or run
        check_answer(program, way, run, first)
        if not kept:
            saved.add(key, run)
        print(f"    {way.name}: {run.seconds:.2f} s {'(kept)' if kept else run.remark}".rstrip(), file=sys.stderr)
        if run.remark:
            result.remarks.append(f"`{program.name}`, {way.name}: a run was left out, because {run.remark}.")
        else:
            result.seconds[way.name].append(run.seconds)
    return result
