"""The part of bench/run for calls that stay on the CPU. It needs no GPU."""

import statistics
import time

from measuring import BUILD, PRELOAD, run, run_reported
from publishing import Row, Section, at_most
from short_programs import SHORT, tabulate_short
from timing import Timer


def added_to_dgemm(lines: list[str]) -> float:
    """In nanoseconds, from the output of bench_small_calls."""
    return next(float(by_name) - float(direct) for name, by_name, direct in map(str.split, lines) if name == "dgemm_")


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
        for name, by_name, direct in map(str.split, run(command, PRELOAD)):
            added = float(by_name) - float(direct)
            rows.append([f"`{name}` from {caller}", float(direct), added, at_most(added, limits.get(name, 15))])
    section.table(["Nanoseconds of a tiny call", "OpenBLAS", "gpushim adds", "Target"], rows)
    tabulate_short(section, SHORT, timer.shrink)
    section.at_most("Nanoseconds that `GPUSHIM_REPORT` adds to a tiny `dgemm_`", cost_of_a_report(), 20)
    seconds: list[list[float]] = [[], []]
    for turn in range(400):
        start = time.perf_counter()
        run(["sh", "-c", "ls | cat"], PRELOAD if turn % 2 else {})  # three processes
        seconds[turn % 2].append(time.perf_counter() - start)
    added = statistics.median(seconds[1]) - statistics.median(seconds[0])
    section.at_most("Milliseconds that the preload adds to a process that calls no BLAS", 1e3 * added / 3, 1)
