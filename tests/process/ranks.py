"""Runs programs on four local ranks, under either of Debian's MPIs."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest
from harness import LIBRARIES, SHIM, build, run


class Mpi(NamedTuple):
    launcher: list
    scalapack: Path
    testers: Path


def debian(name, *launcher):
    return Mpi([*launcher, "-n", 4], LIBRARIES / f"libscalapack-{name}.so.2.2", LIBRARIES / f"scalapack/{name}-tests")


OPEN_MPI = debian("openmpi", "mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader")
MPICH = debian("mpich", "mpiexec.hydra")
both_mpis = pytest.mark.parametrize("mpi", [OPEN_MPI, MPICH], ids=["Open MPI", "MPICH"])


@cache
def yielding():
    return build("yielding_ucx.c", plugin=True)


def on_four_ranks(*command, mpi=OPEN_MPI, preload=True, timeout=400, **settings):
    """Only the ranks get the preload."""
    wrapper = ["env", "LD_PRELOAD=" + ":".join(map(str, [SHIM] * preload + [yielding()] * (mpi is MPICH)))]
    result = run(*mpi.launcher, *wrapper, *command, preload=False, timeout=timeout, OPENBLAS_NUM_THREADS=1, **settings)
    result.reports.sort(key=lambda report: report["rank"])
    assert [(report["rank"], report["ranks"]) for report in result.reports] == [
        (rank, 4) for rank in range(4 * preload)
    ]
    return result
