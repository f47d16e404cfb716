"""The parts of bench/run for ScaLAPACK on four ranks that share the cores and one GPU, and each offload their calls."""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from measuring import BUILD, PRELOAD, announce, run
from publishing import Section

PROGRAM = BUILD / "bench/bench_scalapack"
RANKS, N = 4, 16384


class Setup(NamedTuple):
    side: str
    block: int  # of the distribution
    pblas_block: int | None = None


class Timing(NamedTuple):
    first: float  # with CUDA's start
    second: float | None
    in_dgemm: float | None  # the mean of the ranks and calls
    gpu_calls: str
    error: str


ALONE, THICKER, FORCED, SHIM = "OpenBLAS", "gpushim, `cpu` mode", "gpushim, `dgemm=gpu`", "gpushim"
# To show how much of the gain is from thicker slices alone, and how much the policy leaves.
OPTIONS = {THICKER: {"GPUSHIM_MODE": "cpu"}, FORCED: {"GPUSHIM_ROUTE": "dgemm=gpu"}, SHIM: {}}

# The least speed-up, and the block sizes among which each side's best is found.
WORK = {
    "pdgemm": (
        4,
        [Setup(ALONE, block) for block in (64, 512)]
        + [Setup(THICKER, 512, 512)]
        + [Setup(SHIM, 512, thickness) for thickness in (512, 2048, 4096)],
    ),
    "pdgetrf": (
        1,
        [Setup(ALONE, block) for block in (64, 128, 256)]
        + [Setup(FORCED, 256, 4096)]
        + [Setup(SHIM, block, 4096) for block in (128, 256, 512)],
    ),
}


def require_program() -> None:
    if not PROGRAM.exists():
        sys.exit("this part needs Open MPI and ScaLAPACK (Debian: libscalapack-openmpi-dev), and then a new build")


def launcher() -> list[object]:
    threads = len(os.sched_getaffinity(0)) // RANKS
    placing = ["--map-by", f"slot:PE={threads}"] if threads else ["--oversubscribe", "--bind-to", "none"]
    mpirun = ["mpirun", "--allow-run-as-root", "-n", RANKS, "--use-hwthread-cpus", *placing]
    return [*mpirun, "env", f"OPENBLAS_NUM_THREADS={threads or 1}"]


def measure(work: str, setup: Setup) -> Timing:
    """A wrong answer stops the program."""
    announce(f"{work}, {setup}")
    with tempfile.TemporaryDirectory() as folder:
        settings = PRELOAD | {
            "GPUSHIM_PBLAS_BLOCK": str(setup.pblas_block),
            "GPUSHIM_DEVICES": "0",
            "GPUSHIM_REPORT": f"{folder}/%r",
        }
        settings = {} if setup.side == ALONE else settings | OPTIONS[setup.side]
        variables = [f"{name}={value}" for name, value in settings.items()]
        calls = 2 if (setup.side, work) == (SHIM, "pdgemm") else 1
        output = run([*launcher(), *variables, PROGRAM, work, N, setup.block, calls])
        counts = [json.loads(path.read_text())["routines"]["dgemm"] for path in Path(folder).iterdir()]
    error, first, *later = output[-1].split()
    on_gpu, on_cpu = (sum(count[key] for count in counts) for key in ("gpu_calls", "cpu_calls"))
    routes = f"{on_gpu} of {on_gpu + on_cpu}" if counts else ""
    in_dgemm = sum(count["gpu_seconds"] + count["cpu_seconds"] for count in counts) / RANKS / calls if counts else None
    timing = Timing(float(first), float(later[0]) if later else None, in_dgemm, routes, error)
    print(timing, file=sys.stderr)
    return timing


def compare(section: Section, work: str) -> None:
    require_program()
    target, setups = WORK[work]
    timings = {setup: measure(work, setup) for setup in setups}
    header = ["Block", "`GPUSHIM_PBLAS_BLOCK`", "First call", "Second call", "In dgemm", "dgemm on the GPU", "Error"]
    section.table([f"Seconds, {work}, n = {N}", *header], ([*setup, *timing] for setup, timing in timings.items()))
    on_cpu, shim = (
        min(row.first for setup, row in timings.items() if setup.side in sides) for sides in ((ALONE, THICKER), (SHIM,))
    )
    section.at_least(f"{work}: times faster than the best run on the CPU, first call", on_cpu / shim, target)


def pdgemm(section: Section) -> None:
    compare(section, "pdgemm")


def pdgetrf(section: Section) -> None:
    compare(section, "pdgetrf")
