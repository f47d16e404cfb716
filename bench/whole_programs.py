"""The part of bench/run that times unchanged programs from start to exit."""

import math
import statistics
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from catalogue import PROGRAMS
from contest import CUPY, FLOOR, GPUSHIM, MKL, OPENBLAS, STARTED, Plan, Result, can_import, contest
from lapack import NUMPY_HEADER, NUMPY_SOLVERS, numpy_rows
from processes import mapped_libraries, read_cuda_files
from publishing import Row, Section, measure_at_least, measure_at_most, times, with_range
from saved_runs import SavedRuns
from short_programs import SHORT, tabulate_short
from timing import Timer

NAMES = [*PROGRAMS, "numpy_solvers", *SHORT]

LEAST_MEAN_GAIN, LEAST_GAIN = 3, 0.98
LEAST_GAIN_OF = {"kalman": 2.7, "complex_svd": 2.8}
BUILT_ON = {"numpy": "NumPy", "scipy": "SciPy", "sklearn": "scikit-learn", None: "C"}
START_SECONDS, TIMES_THE_FLOOR = 0.6, 1.5


def tabulate(section: Section, results: list[Result], rounds: int) -> None:
    results = sorted(results, key=lambda result: -result.gain)
    ways = [OPENBLAS, MKL, GPUSHIM, STARTED, FLOOR, CUPY]
    ways = [way for way in ways if any(way in result.seconds for result in results)]
    gains = {"Times faster than OpenBLAS": [result.gain for result in results]}
    if rounds > 1 or MKL in ways:
        gains["Than the best CPU run"] = [result.gain_over_best for result in results]
    means = [statistics.geometric_mean(column) for column in gains.values()]
    section.add(
        f"In the geometric mean, these {len(results)} programs run **{means[0]:.1f} times** faster than with OpenBLAS."
        f" Each was run {times(rounds)} in each way.\n"
    )
    bars = {result.program.title.replace("`", ""): result.gain for result in results}
    section.plot("programs.svg", "The speed-up of each program", "bars", values=bars, unit="Times faster than OpenBLAS")
    rows: list[Row] = [
        [
            f"{result.program.title} (`{result.program.name}`)",
            BUILT_ON.get(result.program.needs, result.program.needs),
            *(with_range(result.seconds.get(way, [])) for way in ways),
            *ratios,
        ]
        for result, *ratios in zip(results, *gains.values(), strict=True)
    ]
    rows.append([f"Geometric mean of {len(results)}", None, *(None for _ in ways), *means])
    section.table(["Seconds", "Built on", *ways, *gains], rows)


def targets_of(results: list[Result]) -> Iterator[Row]:
    for result in (result for result in results if STARTED in result.seconds):
        what = f"`{result.program.name}`: seconds longer than with the GPU started"
        yield measure_at_most(what, result.median(GPUSHIM) - result.median(STARTED), START_SECONDS)
    what = f"Geometric mean of {len(results)} of the {len(PROGRAMS)} programs: times faster than OpenBLAS"
    yield measure_at_least(what, statistics.geometric_mean(result.gain for result in results), LEAST_MEAN_GAIN)
    worst = min(results, key=lambda result: result.gain)
    yield measure_at_least(f"The worst, `{worst.program.name}`: times faster than OpenBLAS", worst.gain, LEAST_GAIN)
    for result in results:
        if result.program.offloaded and FLOOR in result.seconds:
            what = f"`{result.program.name}`: seconds beyond {TIMES_THE_FLOOR} times the floor"
            yield measure_at_most(what, result.median(GPUSHIM) - TIMES_THE_FLOOR * result.median(FLOOR), START_SECONDS)
    for result in results:
        if target := LEAST_GAIN_OF.get(result.program.name):
            yield measure_at_least(f"`{result.program.name}`: times faster than OpenBLAS", result.gain, target)


@contextmanager
def noting_failure(name: str, failed: list[str]) -> Iterator[None]:
    """The other programs still have something to say."""
    try:
        yield
    except SystemExit as stop:
        print(f"{name} stopped: {stop}", file=sys.stderr)
        failed.append(name)


def require_baselines(plan: Plan) -> None:
    """A column must hold what its heading says."""
    for python, library in ((sys.executable, "openblas"), (plan.mkl_python, "libmkl")):
        if python and not any(library in str(path) for path in mapped_libraries(python, {})):
            sys.exit(f"NumPy in {python} does not use {library}")


def programs(section: Section, names: Collection[str], plan: Plan, keep: Path | None) -> None:
    """Stops at the end if any program failed, so that nothing is published."""
    saved = SavedRuns(keep)
    require_baselines(plan)
    read_cuda_files()
    failed: list[str] = []
    remarks: list[str] = []
    results: list[Result] = []
    for program in (PROGRAMS[name] for name in PROGRAMS if name in names):
        if program.needs and not can_import(program.needs):
            remarks.append(f"`{program.name}` was left out, because {program.needs} is not installed.")
            continue
        with noting_failure(program.name, failed):
            result = contest(program, plan, saved)
            remarks += result.remarks
            if math.isnan(result.gain):
                sys.exit("it has no run that counts")
            results.append(result)
    if results:
        tabulate(section, results, plan.rounds)
        section.print_targets(list(targets_of(results)))
    print("".join(f"\n- {remark}" for remark in dict.fromkeys(remarks)))
    if "numpy_solvers" in names:
        with noting_failure("numpy_solvers", failed):
            section.table(NUMPY_HEADER, numpy_rows(Timer(plan.shrink), NUMPY_SOLVERS))
    if short := [name for name in SHORT if name in names]:
        with noting_failure(" and ".join(short), failed):
            tabulate_short(section, short, plan.shrink)
    if failed:
        sys.exit(f"these failed: {', '.join(failed)}")
