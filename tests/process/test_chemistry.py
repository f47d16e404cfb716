"""Debian's Quantum ESPRESSO and CP2K on four ranks, with their solvers gathered and their own calls offloaded."""

import re

import pytest
from harness import FORCED
from ranks import on_four_ranks

pytestmark = pytest.mark.big

SILICON = """&control pseudo_dir = '/usr/share/espresso/pseudo', outdir = '.', disk_io = 'none' /
&system ibrav = 2, celldm(1) = 10.2, nat = 2, ntyp = 1, ecutwfc = 16, nbnd = 12 /
&electrons conv_thr = 1e-10 /
ATOMIC_SPECIES
Si 28.086 Si.pz-vbc.UPF
ATOMIC_POSITIONS alat
Si 0 0 0
Si 0.25 0.25 0.25
K_POINTS {points}
"""

WATER = """&GLOBAL
  PREFERRED_DIAG_LIBRARY SL
&END
&FORCE_EVAL
  &DFT
    BASIS_SET_FILE_NAME /usr/share/cp2k/BASIS_MOLOPT
    POTENTIAL_FILE_NAME /usr/share/cp2k/GTH_POTENTIALS
    &MGRID
      CUTOFF 100
    &END
    &SCF
      EPS_SCF 1e-7
    &END
    &XC
      &XC_FUNCTIONAL PADE
      &END
    &END
  &END
  &SUBSYS
    &CELL
      ABC 5 5 5
    &END
    &COORD
      O 0 0 0
      H 0 0.76 0.59
      H 0 -0.76 0.59
      O 2.5 2.5 2.5
      H 3.26 2.5 3.09
      H 1.74 2.5 3.09
    &END
    &KIND H
      BASIS_SET DZVP-MOLOPT-SR-GTH
      POTENTIAL GTH-PADE
    &END
    &KIND O
      BASIS_SET DZVP-MOLOPT-SR-GTH
      POTENTIAL GTH-PADE
    &END
  &END
&END
"""
ESPRESSO = ["pw.x", "-ndiag", 4, "-in"], r"! +total energy += *(\S+)"
CP2K = ["cp2k.psmp", "-i"], r"ENERGY\| Total FORCE_EVAL.*: *(\S+)"


@pytest.mark.parametrize(
    ("command", "energy", "given", "routines"),
    [
        pytest.param(*ESPRESSO, SILICON.format(points="gamma"), "pdsyevd pdpotrf pdtrtri dgemm", id="pw.x, real"),
        pytest.param(
            *ESPRESSO,
            SILICON.format(points="automatic\n1 1 1 1 1 1"),
            "pzheevd pzpotrf pztrtri zgemm",
            id="pw.x, complex",
        ),
        pytest.param(*CP2K, WATER, "pdsyevd pdpotrf dgemm", id="CP2K"),
    ],
)
def test_the_energy_is_the_same(command, energy, given, routines, tmp_path):
    def solve(folder, **settings):
        folder.mkdir()
        (folder / "input").write_text(given)
        result = on_four_ranks(*command, "input", cwd=folder, OMP_NUM_THREADS=1, **settings)
        return float(re.search(energy, result.stdout)[1]), result

    expected, _ = solve(tmp_path / "alone", preload=False)
    found, result = solve(tmp_path / "gathered", GPUSHIM_SCALAPACK="all", **FORCED)
    assert found == pytest.approx(expected, rel=1e-8)
    for routine in routines.split():
        assert result.counts(routine)["gpu_calls"] > 0, routine
