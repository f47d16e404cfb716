"""The parts of bench/run for MPI jobs with one rank for each core: ScaLAPACK's drivers, and Quantum ESPRESSO."""

import itertools
import json
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from cluster import PROGRAM, require_program
from measuring import PRELOAD, announce, run
from publishing import Row, Section, measure_at_least, times, with_range
from timing import Timer

RANKS = len(os.sched_getaffinity(0))
BLOCK = 64

ALONE, PLAIN, GATHERING = "OpenBLAS", "gpushim, no option", "gpushim"
SETTINGS = {
    ALONE: {},
    PLAIN: PRELOAD,
    GATHERING: PRELOAD | {"GPUSHIM_SCALAPACK": "on"},
}

LARGE = {("pdsyevd", 8192): 10, ("pzheevd", 4096): 6, ("pdgetrf", 16384): 2, ("pdpotrf", 16384): 2}
# The calls of one job, at each order.
SMALL = {
    "pdgetrf": {200: 200, 700: 40, 2000: 8},
    "pdpotrf": {200: 400, 700: 80, 2000: 16},
    "pdsyevd": {200: 30, 700: 5, 2000: 1},
    "pdgemm-thin": {8192: 30},
}
LEAST_GAIN, ROUNDS = 0.97, 3

LEAST_ESPRESSO_GAINS = {GATHERING: 1.2, PLAIN: 0.98}
PSEUDOPOTENTIALS = Path(os.environ.get("ESPRESSO_PSEUDO", "/usr/share/espresso/pseudo"))
CELLS, BOHRS_PER_CELL, ENERGY_TOLERANCE = 3, 10.2, 1e-7


class Job(NamedTuple):
    seconds: float  # from the launch to the last exit
    lines: list[str]
    report: dict[str, Any]  # of rank 0, if it was asked for


def launch(side: str, command: list[object], reported: bool = False) -> Job:
    """A report slows ScaLAPACK's many small calls, so a job that makes them is timed without."""
    with tempfile.TemporaryDirectory() as folder:
        settings = SETTINGS[side] | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        settings |= {"GPUSHIM_REPORT": f"{folder}/%r"} if reported else {}
        variables = [f"{name}={value}" for name, value in settings.items()]
        mpirun = ["mpirun", "--allow-run-as-root", "--use-hwthread-cpus", "-n", RANKS, "--wdir", folder]
        start = time.perf_counter()
        lines = run([*mpirun, "env", *variables, *command])
        seconds = time.perf_counter() - start
        report = Path(folder, "0")
        return Job(seconds, lines, json.loads(report.read_text()) if report.exists() else {})


def time_calls(side: str, work: str, n: int, calls: int, reported: bool = False) -> tuple[float, Job]:
    """The seconds in all calls, with CUDA's start. A wrong answer stops the program."""
    announce(f"{work}, n = {n}, {side}")
    job = launch(side, [PROGRAM, work, n, BLOCK, calls], reported)
    return sum(map(float, job.lines[-1].split()[1:])), job


def route(job: Job, work: str) -> str:
    counts = job.report["routines"].get(work)
    return f"{counts['gpu_calls']} of {counts['gpu_calls'] + counts['cpu_calls']}" if counts else ""


def tabulate_large(section: Section, shrink: int) -> list[Row]:
    rows: list[Row] = []
    targets = []
    for (work, n), target in LARGE.items():
        alone, plain_job = time_calls(ALONE, work, n // shrink, 1)
        seconds, job = time_calls(GATHERING, work, n // shrink, 1, reported=True)
        title = f"{work}, n = {n // shrink}"
        rows.append([title, alone, seconds, route(job, work), alone / seconds, plain_job.seconds / job.seconds])
        targets.append(measure_at_least(f"{title}: times faster", alone / seconds, target))
    section.table(["Seconds in the call", ALONE, GATHERING, "On the GPU", "Times faster", "The whole job"], rows)
    return targets


def tabulate_small(section: Section, shrink: int) -> list[Row]:
    rows: list[Row] = []
    targets = []
    for work, orders in SMALL.items():
        for n, calls in orders.items():
            turns = [[time_calls(side, work, n // shrink, calls) for side in (ALONE, GATHERING)] for _ in range(ROUNDS)]
            alone, shim = ([turn[side][0] for turn in turns] for side in range(2))
            title = f"{calls} of {work}, n = {n // shrink}"
            gain = statistics.median(alone) / statistics.median(shim)
            _, reported = time_calls(GATHERING, work, n // shrink, calls, reported=True)
            rows.append([title, with_range(alone), with_range(shim), route(reported, work), gain])
            targets.append(measure_at_least(f"{title}: times faster", gain, LEAST_GAIN))
    section.print_table(["Seconds in the calls", ALONE, GATHERING, "On the GPU", "Times faster"], rows)
    return targets


def gathering(section: Section, timer: Timer) -> None:
    require_program()
    time_calls(ALONE, "pdpotrf", RANKS * BLOCK, 1)  # so that no timed job pays for reading MPI from the disk
    targets = tabulate_large(section, timer.shrink)
    section.print_targets(targets if timer.brief else targets + tabulate_small(section, timer.shrink))


def silicon(cells: int) -> str:
    """pw.x's input for three steps on a cube of diamond cells, at one point that is not Gamma."""
    faces = [(0, 0, 0), (0, 2, 2), (2, 0, 2), (2, 2, 0)]
    atoms = [
        "Si " + " ".join(str((4 * corner[axis] + face[axis] + shift) / (4 * cells)) for axis in range(3))
        for corner in itertools.product(range(cells), repeat=3)
        for face in faces
        for shift in (0, 1)
    ]
    return "\n".join(
        [
            f"&control pseudo_dir = '{PSEUDOPOTENTIALS}', outdir = '.', disk_io = 'none' /",
            f"&system ibrav = 1, celldm(1) = {BOHRS_PER_CELL * cells:g}, nat = {len(atoms)}, ntyp = 1,",
            "  ecutwfc = 12, nosym = .true. /",
            "&electrons electron_maxstep = 3, scf_must_converge = .false., startingwfc = 'atomic' /",
            "ATOMIC_SPECIES\nSi 28.086 Si.pz-vbc.UPF",
            "ATOMIC_POSITIONS crystal",
            *atoms,
            "K_POINTS automatic\n1 1 1 1 1 1\n",
        ]
    )


def run_espresso(side: str, cells: int) -> tuple[float, float]:
    """The seconds and the energy."""
    announce(f"Quantum ESPRESSO, {8 * cells**3} atoms, {side}")
    with tempfile.NamedTemporaryFile("w") as given:
        given.write(silicon(cells))
        given.flush()
        job = launch(side, ["pw.x", "-in", given.name])
    return job.seconds, float(re.findall(r"total energy += *(\S+)", "\n".join(job.lines))[-1])


def espresso(section: Section, timer: Timer, rounds: int) -> None:
    if not (program := shutil.which("pw.x")):
        sys.exit("this part needs pw.x and its pseudopotentials (Debian: quantum-espresso, quantum-espresso-data)")
    cells = math.ceil(CELLS / timer.shrink)
    for file in [program, *re.findall(r"=> (/\S+)", subprocess.getoutput("ldd $(command -v pw.x)"))]:
        Path(file).read_bytes()  # so that the first job does not pay for the disk
    seconds: dict[str, list[float]] = {side: [] for side in SETTINGS if not (timer.brief and side == PLAIN)}
    energies = []
    for _, side in itertools.product(range(rounds), seconds):
        taken, energy = run_espresso(side, cells)
        seconds[side].append(taken)
        energies.append(energy)
        if not math.isclose(energy, energies[0], rel_tol=ENERGY_TOLERANCE):
            sys.exit(f"the energy is {energy} with {side}, and {energies[0]} with {ALONE}")
    gains = {side: statistics.median(seconds[ALONE]) / statistics.median(taken) for side, taken in seconds.items()}
    what = f"Quantum ESPRESSO, {8 * cells**3} silicon atoms, run {times(rounds)}"
    row: Row = [what, *map(with_range, seconds.values()), gains[GATHERING]]
    section.table(["Seconds from launch to exit", *seconds, "Times faster"], [row])
    goals = LEAST_ESPRESSO_GAINS.items()
    section.print_targets(
        [measure_at_least(f"{side}: times faster", gains[side], least) for side, least in goals if side in gains]
    )
