"""Linking with -lgpushim, and what the library itself brings along."""

import re
import sys

import pytest
from harness import (
    BUILD,
    CLIENT_ROUTINES,
    FORCED,
    LIBRARIES,
    LINKED,
    OPENBLAS,
    ROOT,
    SHIM,
    assert_offloaded,
    assert_same_numbers,
    build,
    check_client,
    in_folders,
    output,
    run,
)


def exported(library):
    listing = output("nm", "-D", "--defined-only", library)
    return {line.split()[-1] for line in listing.splitlines()}


def test_it_needs_only_the_c_library():
    listing = output("readelf", "-d", SHIM)
    assert re.findall(r"NEEDED.*\[(.*)\]", listing) == ["libc.so.6"]


def test_a_preload_from_the_checkout_satisfies_the_bare_name():
    assert_offloaded(run(build("client.c", f"-L{BUILD}", "-lgpushim"), **FORCED), CLIENT_ROUTINES)
    opening = "import ctypes; print(ctypes.CDLL('libgpushim.so').gpushim_release_memory())"
    assert run(sys.executable, "-c", opening).numbers == [0]


@pytest.mark.debian
def test_it_exports_all_of_blas_and_nothing_it_could_bind_wrongly():
    internal = r"xerbla|sub_$|RowMajorStrg|CBLAS_CallFromC"
    blas = {name for name in exported(LIBRARIES / "blas/libblas.so.3") if not re.search(internal, name)}
    assert blas <= exported(SHIM)
    in_rows = set(re.findall(r"\w+", (ROOT / "src/call/routines.def").read_text()))
    in_rows |= {f"{name}_" for name in re.findall(r"\((\w+)", (ROOT / "src/call/cpu_routines.def").read_text())}
    in_rows |= {f"cblas_{precision}copy" for precision in "sdcz"}
    in_rows |= {"isamax_", "sdot_", "cdotc_", "zdotc_", "cblas_zdotc_sub"}  # libblastrampoline's probes
    plain = {re.sub(r"^scipy_|64_$", "", name) for name in exported(SHIM) - blas}
    assert [
        name
        for name in plain - in_rows
        if not re.fullmatch(r"getenv|pilaenv_|gpushim_\w+|(p\w+_@)?GPUSHIM_SCALAPACK", name)
    ] == []


def test_level_3_has_all_four_spellings():
    everywhere = ["gemm", "symm", "syrk", "syr2k", "trmm", "trsm", "gemmt", "gemmtr"]
    routines = [p + family for p in "sdcz" for family in everywhere + ["hemm", "herk", "her2k"] * (p in "cz")]
    symbols = [symbol for routine in routines for symbol in (f"{routine}_", f"cblas_{routine}")]
    spelt = {prefix + symbol + suffix for symbol in symbols for prefix in ("", "scipy_") for suffix in ("", "64_")}
    assert spelt - exported(SHIM) == set()


def test_a_shell_under_the_preload_shows_no_trace_of_it():
    script = "ls | cat; ls /proc/$$/task | wc -l; ls /proc/$$/fd; grep -c -e libcu -e blas /proc/$$/maps || true"
    result = run("sh", "-c", script, GPUSHIM_MODE="gpu", GPUSHIM_LOG="trace", GPUSHIM_TYPO="1")
    assert result.stdout == run("sh", "-c", script, preload=False).stdout
    assert (result.stderr, result.reports) == ("", [])


@pytest.mark.parametrize(
    ("source", "compiler", "routines"),
    [
        ("client.c", "cc", CLIENT_ROUTINES),
        pytest.param(
            "client.f90", "gfortran", ["zgemm", "ssyrk", "sgemv", "zgetrf", "zgetri"], marks=pytest.mark.debian
        ),
    ],
)
def test_a_program_is_offloaded_preloaded_or_with_no_other_blas(source, compiler, routines):
    expected = check_client(build(source, *OPENBLAS, compiler=compiler), routines=routines)
    linked = build(source, *LINKED, compiler=compiler)
    assert_same_numbers(run(linked, preload=False, report=False), expected)
    forced = run(linked, preload=False, **FORCED)
    assert_same_numbers(forced, expected)
    assert_offloaded(forced, routines)


@pytest.mark.debian
def test_lapack_may_be_linked_beside_it():
    program = build("client.c", *LINKED, "-Wl,--no-as-needed", *in_folders("lapack", "blas"), "-llapack")
    result = run(program, preload=False, GPUSHIM_LOG="info", **FORCED)
    assert_offloaded(result, CLIENT_ROUTINES)
    assert "dgetrf_ forwards to " + str(LIBRARIES / "lapack") in result.stderr


@pytest.mark.debian
def test_a_plugin_keeps_its_own_library_for_the_lapack_that_is_never_offloaded():
    plugin = build("lacking.c", *in_folders("lapack", "blas"), "-llapack", plugin=True)
    host = build("plugin_host.c", "-Wl,--no-as-needed", *LINKED)
    settings = {"GPUSHIM_LOG": "info", "GPUSHIM_CPU_BLAS": LIBRARIES / "blas/libblas.so.3"}
    result = run(host, "open", plugin, "run", plugin, preload=False, **settings)
    assert "dgges_ forwards to " + str(LIBRARIES / "lapack") in result.stderr


@pytest.mark.debian
def test_pkg_config_keeps_it_in_a_program_that_calls_only_lapacke():
    expected = check_client(build("lapacke_client.c", "-llapacke"), routines=["dgetrf", "dgetri"])
    flags = output("pkg-config", "--libs", BUILD / "gpushim.pc").split()
    result = run(build("lapacke_client.c", "-Wl,--as-needed", *flags, "-llapacke"), preload=False, **FORCED)
    assert_same_numbers(result, expected)
    assert_offloaded(result, ["dgetrf", "dgetri"])


def test_a_missing_routine_stops_the_program_with_a_remedy():
    library = build("odd_blas.c", plugin=True)
    result = run(build("client.c", *LINKED), preload=False, status=127, GPUSHIM_CPU_BLAS=library)
    assert all(word in result.stderr for word in ("dgemm_", str(library), "GPUSHIM_CPU_BLAS"))


@pytest.mark.parametrize("mode", ["auto", "gpu"])
@pytest.mark.parametrize("linked", [False, True])
def test_the_programs_own_xerbla_is_called_once_and_need_not_return(linked, mode):
    program = build("own_xerbla.c", *(LINKED if linked else OPENBLAS))
    result = run(program, preload=not linked, report=mode == "gpu", GPUSHIM_MODE=mode)
    assert result.stdout == "DGEM 4\nDGER 1\n27\n"
    if mode == "gpu":
        assert (result.counts("dgemm")["gpu_calls"], result.counts("dgemm")["reasons"]) == (1, {"invalid_arguments": 1})
