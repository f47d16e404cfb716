"""ScaLAPACK's testers, HPL and real launchers on four local ranks, with offload forced."""

import re
import shutil

import pytest
import ranks
from harness import BUILD, FAKE, FORCED, OPENBLAS, build
from ranks import OPEN_MPI, both_mpis

pytestmark = pytest.mark.big

TESTERS = OPEN_MPI.testers
SCALAPACK = BUILD / "bench/bench_scalapack"


def on_four_ranks(*command, **settings):
    return ranks.on_four_ranks(*command, **FORCED | settings)


def assert_every_rank_offloaded(result, routines):
    for report in result.reports:
        for routine in routines:
            counts = report["routines"][routine]
            assert counts["gpu_calls"] > 0, (report["rank"], routine)
            assert set(counts["reasons"]) <= {"quick_return", "workspace_query"}, (report["rank"], routine)


@pytest.mark.parametrize(("precision", "block"), [("s", ""), ("d", ""), ("d", "8"), ("c", "4096"), ("z", "")])
@pytest.mark.parametrize(
    ("tester", "families"),
    [("lu", "gemm trsm"), ("llt", "gemm trsm"), ("qr", "gemm trmm gemv"), ("inv", "gemm trsm trmv")],
)
def test_scalapacks_testers_pass(tester, families, precision, block, tmp_path):
    name = f"{tester.upper()}.dat"
    settings = (TESTERS / name).read_text()
    if tester == "llt" and precision in "sd":
        # ScaLAPACK 2.2.1's psporfs and pdporfs deadlock on some machines, with the reference BLAS alone too.
        settings = re.sub(r"^T(?=.*Iter\. Ref\.)", "F", settings, flags=re.MULTILINE)
    (tmp_path / name).write_text(settings)
    result = on_four_ranks(TESTERS / f"x{precision}{tester}", cwd=tmp_path, GPUSHIM_PBLAS_BLOCK=block)
    passed, failed = (
        int(re.search(rf"(\d+) tests completed and {word}", result.stdout)[1]) for word in ("passed", "failed")
    )
    assert (passed > 0, failed) == (True, 0), result.stdout
    assert "FAILED" not in result.stdout
    assert_every_rank_offloaded(result, [precision + family for family in families.split()])


def test_hpcc_passes(tmp_path):
    shutil.copy("/usr/share/doc/hpcc/examples/_hpccinf.txt", tmp_path / "hpccinf.txt")
    result = on_four_ranks("hpcc", cwd=tmp_path)
    output = (tmp_path / "hpccoutf.txt").read_text()
    assert re.search(r"\|\|Ax-b\|\|.* PASSED", output)
    assert "Success=1" in output
    assert "FAILED" not in output
    assert_every_rank_offloaded(result, ["dgemm", "dtrsm"])


@pytest.mark.parametrize(("block", "thickness"), [("", 32), ("256", 256)])
def test_the_pblas_block_sets_how_thick_pdgemms_products_are(block, thickness):
    result = on_four_ranks(SCALAPACK, "pdgemm", 1024, 64, 1, GPUSHIM_PBLAS_BLOCK=block, GPUSHIM_LOG="trace")
    assert set(re.findall(r"dgemm m=512 n=512 k=(\d+) route=(\w+)", result.stderr)) == {(str(thickness), "gpu")}


@pytest.mark.parametrize(("n", "block", "thickness"), [(1024, "", 1024), (896, "", 32), (896, "128", 128)])
def test_the_scalapack_option_thickens_only_large_products(n, block, thickness):
    settings = {"GPUSHIM_SCALAPACK": "on", "GPUSHIM_PBLAS_BLOCK": block, "GPUSHIM_LOG": "trace"}
    result = on_four_ranks(SCALAPACK, "pdgemm", n, 64, 1, **settings)
    assert set(re.findall(rf"dgemm m={n // 2} n={n // 2} k=(\d+)", result.stderr)) == {str(thickness)}


def test_ranks_with_and_without_a_gpu_work_together():
    hide = 'FAKE_GPU_DEVICES=$((OMPI_COMM_WORLD_RANK % 2)) exec "$@"'
    result = on_four_ranks("sh", "-c", hide, "-", SCALAPACK, "pdgetrf", 700, 100, 1, GPUSHIM_PBLAS_BLOCK=64, **FAKE)
    assert [report["routines"]["dgemm"]["gpu_calls"] > 0 for report in result.reports] == [False, True, False, True]


@both_mpis
def test_real_launchers_spread_their_ranks(mpi):
    result = on_four_ranks(build("large_product.c", *OPENBLAS), mpi=mpi, FAKE_GPU_DEVICES=3, **FAKE)
    assert [report["gpu"] for report in result.reports] == [f"Fake GPU {number}" for number in (0, 1, 2, 0)]
