"""Each CPU library behind the shim."""

import pytest
from harness import (
    BUILD,
    CLIENT_ROUTINES,
    FORCED,
    LIBRARIES,
    LINKED,
    OPENBLAS,
    OPENBLAS64,
    SHIM,
    assert_offloaded,
    assert_same_numbers,
    build,
    check_client,
    in_folders,
    run,
)

pytestmark = pytest.mark.debian

WIDE = "-DINTEGER=long"
REFERENCE = [*in_folders("lapack", "blas"), "-llapack", "-lblas"]
MKL = BUILD / "mkl/lib"


@pytest.mark.parametrize(
    "flags",
    [
        pytest.param([*in_folders("openblas-pthread"), "-l:libopenblas.so.0"], id="OpenBLAS"),
        pytest.param([*in_folders("openblas-openmp"), "-l:libopenblas.so.0"], id="OpenBLAS with OpenMP"),
        pytest.param([WIDE, *OPENBLAS64], id="OpenBLAS with 64-bit integers"),
        pytest.param(REFERENCE, id="reference"),
        pytest.param([*in_folders("lapack", "blis-pthread"), "-llapack", "-l:libblas.so.3"], id="BLIS"),
    ],
)
def test_debians_libraries(flags):
    check_client(build("client.c", *flags), routines=CLIENT_ROUTINES)


@pytest.mark.big
@pytest.mark.parametrize(("layer", "flags"), [("LP64", []), ("ILP64", [WIDE])])
def test_mkl_with_the_width_chosen_at_run_time(layer, flags):
    program = build("client.c", *flags, next(MKL.glob("libmkl_rt.so*")), f"-Wl,-rpath,{MKL}")
    check_client(program, routines=CLIENT_ROUTINES, MKL_INTERFACE_LAYER=layer, MKL_THREADING_LAYER="SEQUENTIAL")


def test_a_call_that_the_reference_cblas_passes_to_fortran_counts_once():
    result = run(build("client.c", "-DNO_LAPACK", *REFERENCE), GPUSHIM_MODE="cpu")
    assert result.counts("dgemm")["cpu_calls"] == 2


def test_calls_inside_a_cpu_lapack_routine_are_offloaded():
    program = build("client.c", *REFERENCE)
    result = run(program, GPUSHIM_ROUTE="getrf=cpu,getri=cpu", **FORCED)
    assert_same_numbers(result, run(program, preload=False))
    assert result.counts("dgetrf")["gpu_calls"] == 0
    assert result.counts("dgemm")["gpu_calls"] > 2


def test_the_chosen_libraries_outrank_the_programs_own():
    blas, lapack = LIBRARIES / "blas/libblas.so.3", LIBRARIES / "lapack/liblapack.so.3"
    result = run(build("client.c", *OPENBLAS), GPUSHIM_CPU_BLAS=f"{blas} : {lapack}", GPUSHIM_LOG="info")
    assert f"dgemm_ forwards to {blas}" in result.stderr
    assert f"dgetrf_ forwards to {lapack}" in result.stderr


def test_a_linked_program_takes_the_chosen_librarys_width():
    result = run(build("client.c", WIDE, *LINKED), preload=False, GPUSHIM_CPU_BLAS=OPENBLAS64[0], **FORCED)
    assert_same_numbers(result, run(build("client.c", *OPENBLAS), preload=False))
    assert_offloaded(result, CLIENT_ROUTINES)


@pytest.mark.parametrize("chosen", ["/no/such/library.so", "libm.so.6", SHIM, OPENBLAS64[0]])
def test_an_unusable_chosen_library_costs_one_warning(chosen):
    program = build("client.c", *OPENBLAS)
    result = run(program, GPUSHIM_CPU_BLAS=chosen)
    assert_same_numbers(result, run(program, preload=False))
    assert result.stderr.count("GPUSHIM_CPU_BLAS") == 1
