"""What the parts of bench/run share: running programs and reading their times."""

import ctypes
import functools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
PRELOAD = {"LD_PRELOAD": str(BUILD / "libgpushim.so")}
# The cost model still chooses every route. Waiting only keeps CUDA's start inside the warm-up call.
WARM = PRELOAD | {"GPUSHIM_STARTUP": "wait"}
UNCACHED = WARM | {"GPUSHIM_CACHE": "off"}

Case = tuple[str, int | str]  # the work, and its size or sizes such as "2000x512"
Times = dict[Case, float]


def environment_with(settings: dict[str, str]) -> dict[str, str]:
    clean = {name: value for name, value in os.environ.items() if not name.startswith(("GPUSHIM_", "LD_PRELOAD"))}
    return clean | {"GPUSHIM_PROFILE": "off"} | settings


def run(command: Iterable[object], environment: dict[str, str] | None = None) -> list[str]:
    """The lines that a command prints, its log among them."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words,
        env=environment_with(environment or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        sys.exit(f"{' '.join(words)} failed:\n{done.stdout}")
    return done.stdout.splitlines()


def run_reported(command: Iterable[object], environment: dict[str, str]) -> tuple[list[str], dict[str, Any]]:
    """As run(), with the report's routines."""
    with tempfile.NamedTemporaryFile("r") as report:
        lines = run(command, environment | {"GPUSHIM_REPORT": report.name})
        return lines, json.load(report)["routines"]


def is_mostly_offloaded(counts: dict[str, Any]) -> bool:
    """Of a routine in the report. The policy may try the CPU now and then."""
    return bool(2 * (counts["cpu_calls"] - counts["reasons"].get("workspace_query", 0)) <= counts["gpu_calls"])


def run_offloaded(command: Iterable[object], environment: dict[str, str]) -> list[str]:
    """As run(), but refuses a figure unless most calls ran on the GPU."""
    lines, routines = run_reported(command, environment)
    for name, counts in routines.items():
        if not is_mostly_offloaded(counts):
            sys.exit(f"{name} did not stay on the GPU: {counts['reasons']}")
    return lines


def announce(what: str) -> None:
    print(f"{time.strftime('%X')} timing {what}", file=sys.stderr, flush=True)


def arguments(cases: Iterable[Case]) -> list[str]:
    return [f"{work}:{n}" for work, n in cases]


def read_times(lines: Iterable[str]) -> Times:
    """Lines of "WORK N TIME...", of which the longest time counts."""
    rows = [line.split() for line in lines if not line.startswith(("[NVBLAS]", "gpushim:"))]
    return {(row[0], int(row[1]) if row[1].isdigit() else row[1]): max(map(float, row[2:])) for row in rows}


@functools.cache
def describe_gpu() -> str | None:
    """None without a real one."""
    done = subprocess.run([BUILD / "bench/bench_floor"], env=environment_with({}), capture_output=True, check=False)
    return done.stdout.decode().strip() if done.returncode == 0 else None


def describe_machine(needs_gpu: bool) -> str:
    """Stops if a real GPU is needed and there is none."""
    configuration = ctypes.CFUNCTYPE(ctypes.c_char_p)(("openblas_get_config", ctypes.CDLL("libopenblas.so.0")))
    openblas = " ".join(configuration().decode().split()[:2])
    host = f"{len(os.sched_getaffinity(0))} cores, {openblas}"
    if needs_gpu and not describe_gpu():
        sys.exit("there is no usable GPU, as build/bench/bench_floor shows; a dry run with --shrink can do without")
    return f"{describe_gpu()}; {host}" if needs_gpu else host
