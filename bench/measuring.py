"""What the parts of bench/run share: running programs and reading their times."""

import ctypes
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Iterable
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
    rows = [line.split() for line in lines if not line.startswith("[NVBLAS]")]
    return {(row[0], int(row[1]) if row[1].isdigit() else row[1]): max(map(float, row[2:])) for row in rows}


def time_calls(cases: Iterable[Case], seconds: float = 0.3) -> list[object]:
    return [BUILD / "bench/bench_calls", seconds, *arguments(cases)]


def time_nvblas(cases: Iterable[Case], settings: str) -> Times:
    announce(f"NVBLAS {' '.join(settings.split())}")
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(f"NVBLAS_LOGFILE /dev/null\nNVBLAS_CPU_BLAS_LIB libopenblas.so.0\nNVBLAS_GPU_LIST 0\n{settings}\n")
        file.flush()
        library = (BUILD / "bench/nvblas_path").read_text()
        library = library if Path(library).exists() else Path(library).name  # built on another machine
        return read_times(run(time_calls(cases), {"LD_PRELOAD": library, "NVBLAS_CONFIG_FILE": file.name}))


def time_nvblas_at_its_best(cases: Collection[Case]) -> Times:
    pinned = [time_nvblas(cases, f"NVBLAS_TILE_DIM {tile}\nNVBLAS_AUTOPIN_MEM_ENABLED") for tile in (2048, 4096)]
    return {case: min(times[case] for times in pinned) for case in cases}


def time_floor(cases: Iterable[Case]) -> Times:
    return read_times(run([BUILD / "bench/bench_floor", *arguments(cases)])[1:])


def describe_machine(needs_gpu: bool) -> str:
    """Stops if a real GPU is needed and there is none."""
    configuration = ctypes.CFUNCTYPE(ctypes.c_char_p)(("openblas_get_config", ctypes.CDLL("libopenblas.so.0")))
    openblas = " ".join(configuration().decode().split()[:2])
    host = f"{len(os.sched_getaffinity(0))} cores, {openblas}"
    return f"{run([BUILD / 'bench/bench_floor'])[0]}; {host}" if needs_gpu else host
