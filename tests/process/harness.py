"""Builds small programs, and runs them with and without the shim."""

import json
import os
import platform
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
WHEELS = BUILD / "cuda-wheels"  # what stands in for a CUDA toolkit, fetched once for every build
SHIM = BUILD / "libgpushim.so"
PROGRAMS = Path(__file__).parent / "programs"
LIBRARIES = Path(f"/usr/lib/{platform.machine()}-linux-gnu")

OPENBLAS = ["-lopenblas"]
OPENBLAS64 = [LIBRARIES / "libopenblas64.so.0"]
LINKED = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lgpushim"]
FAKE = {"LD_LIBRARY_PATH": str(BUILD / "fake")}
FORCED = {"GPUSHIM_MODE": "gpu"}
CLIENT_ROUTINES = ["dgemm", "dsyrk", "dgemv", "dgetrf", "dgetri"]

scratch = tempfile.TemporaryDirectory()


def output(*command, **options):
    """What a tool prints."""
    return subprocess.check_output([str(word) for word in command], text=True, **options)


def build(source, *flags, plugin=False, compiler="cc"):
    made = Path(tempfile.mkdtemp(dir=scratch.name)) / ("plugin.so" if plugin else "program")
    shape = ["-shared", "-fPIC"] if plugin else []
    command = [compiler, "-O2", "-D_GNU_SOURCE", *shape, PROGRAMS / source, "-o", made, *flags]
    subprocess.run([str(word) for word in command], check=True)
    return made


def cuda_headers(tree=BUILD):
    """The flags that give a build CUDA's headers."""
    entries = json.loads((tree / "compile_commands.json").read_text())
    words = shlex.split(next(entry["command"] for entry in entries if entry["file"].endswith("src/device/api.c")))
    return [f"-isystem{folder}" for flag, folder in pairwise(words) if flag == "-isystem"]


def in_folders(*folders):
    """Link flags that pick libraries from these folders of Debian's, whatever the system's alternatives say."""
    return ["-Wl,--disable-new-dtags"] + [
        flag for folder in folders for flag in (f"-L{LIBRARIES / folder}", f"-Wl,-rpath,{LIBRARIES / folder}")
    ]


@dataclass
class Run:
    stdout: str
    stderr: str
    reports: list

    @property
    def numbers(self):
        return [float(word) for word in self.stdout.split()]

    @property
    def report(self):
        """The report of the process that was started, which has the lowest process id."""
        return self.reports[0]

    def counts(self, routine):
        return self.report["routines"][routine]


def run(*command, preload=True, report=True, status=0, cwd=None, stdin=None, timeout=100, **settings):
    foreign = ("GPUSHIM_", "SLURM_", "FLUX_", "PALS_", "JSM_")  # the tests may themselves run in a job
    environment = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    environment["GPUSHIM_PROFILE"] = "off"
    with tempfile.TemporaryDirectory() as folder:
        environment |= {"LD_PRELOAD": str(SHIM)} if preload else {}
        environment |= {"GPUSHIM_REPORT": f"{folder}/%p"} if report else {}
        done = subprocess.run(
            [str(word) for word in command],
            env=environment | {name: str(value) for name, value in settings.items()},
            input=stdin,
            capture_output=True,
            text=True,
            timeout=timeout,
            cwd=cwd,
            check=False,
        )
        reports = [json.loads(path.read_text()) for path in sorted(Path(folder).iterdir(), key=lambda p: int(p.name))]
    assert done.returncode == status, done.stderr
    return Run(done.stdout, done.stderr, reports)


def assert_same_numbers(actual, expected):
    assert expected.numbers
    assert actual.numbers == pytest.approx(expected.numbers, rel=1e-8)


def assert_offloaded(result, routines):
    for routine in routines:
        counts = result.counts(routine)
        assert counts["gpu_calls"] > 0, routine
        assert set(counts["reasons"]) <= {"workspace_query"}, routine


def check_client(*command, routines, **settings):
    """The same answers without the shim, through it on the CPU, and with `routines` on the GPU."""
    alone = run(*command, preload=False, **settings)
    assert_same_numbers(run(*command, report=False, **settings), alone)
    forced = run(*command, **FORCED, **settings)
    assert_same_numbers(forced, alone)
    assert_offloaded(forced, routines)
    assert forced.stderr == alone.stderr
    return forced
