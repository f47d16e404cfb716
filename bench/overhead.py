"""The part of bench/run for calls that stay on the CPU. It needs no GPU."""

import statistics
import time
from pathlib import Path
from typing import NamedTuple

from measuring import BUILD, PRELOAD, run, run_reported
from publishing import Row, Section, at_most, with_range
from short_programs import SHORT, tabulate_short
from timing import Timer


class TinyCall(NamedTuple):
    """In nanoseconds."""

    direct: float  # straight into OpenBLAS
    added: float  # by gpushim


def read_tiny_calls(lines: list[str]) -> dict[str, TinyCall]:
    """From the output of bench_small_calls."""
    rows = map(str.split, lines)
    return {name: TinyCall(float(direct), float(by_name) - float(direct)) for name, by_name, direct in rows}


def time_tiny_calls(command: list[Path], processes: int) -> dict[str, list[TinyCall]]:
    runs = [read_tiny_calls(run(command, PRELOAD)) for _ in range(processes)]
    return {name: [calls[name] for calls in runs] for name in runs[0]}


def added_to_dgemm(lines: list[str]) -> float:
    return read_tiny_calls(lines)["dgemm_"].added


def cost_of_a_report() -> float:
    """In nanoseconds for each small dgemm. Every process times OpenBLAS's own too, so its clock speed cancels."""
    command = [BUILD / "bench/bench_small_calls"]
    return statistics.median(
        added_to_dgemm(run_reported(command, PRELOAD)[0]) - added_to_dgemm(run(command, PRELOAD)) for _ in range(3)
    )


def overhead(section: Section, timer: Timer) -> None:
    folder = BUILD / "bench"
    rows: list[Row] = []
    for caller, command, limits in (
        ("a program", [folder / "bench_small_calls"], {"dgemm_": 5, "cblas_dgemm": 5, "ddot_": 3, "dcopy_": 3}),
        ("a plug-in", [folder / "bench_plugin_host", folder / "libsmall_calls.so"], {}),
    ):
        for name, calls in time_tiny_calls(command, timer.processes).items():
            direct = statistics.median(call.direct for call in calls)
            added = [call.added for call in calls]
            target = at_most(statistics.median(added), limits.get(name, 15))
            rows.append([f"`{name}` from {caller}", direct, with_range(added), target])
    section.table(["Nanoseconds of a tiny call", "OpenBLAS", "gpushim adds", "Target"], rows)
    tabulate_short(section, SHORT, timer.shrink)
    section.at_most("Nanoseconds that `GPUSHIM_REPORT` adds to a tiny `dgemm_`", cost_of_a_report(), 20)
    seconds: list[list[float]] = [[], []]
    for turn in range(400):
        start = time.perf_counter()
        run(["sh", "-c", "ls | cat"], PRELOAD if turn % 2 else {})  # three processes
        seconds[turn % 2].append(time.perf_counter() - start)
    alone, preloaded = map(statistics.median, seconds)
    milliseconds = 1e3 * (preloaded - alone) / 3
    section.at_most("Milliseconds that the preload adds to a process that calls no BLAS", milliseconds, 1)
