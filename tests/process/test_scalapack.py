"""ScaLAPACK's drivers, gathered onto one rank's GPU, against ScaLAPACK's own results."""

import json
import re
from functools import cache

import pytest
from harness import BUILD, FAKE, build
from ranks import OPEN_MPI, both_mpis, on_four_ranks

pytestmark = pytest.mark.big

ON = {"GPUSHIM_SCALAPACK": "on"}
# The ranks' own products stay on the CPU, so only a root starts a GPU.
FAMILIES = ["getrf", "gesv", "potrf", "potri", "trtri", "syev", "syevd", "syevr", "syevx", "sygvx"]
GATHERED = ON | {"GPUSHIM_MODE": "cpu", "GPUSHIM_ROUTE": ",".join(f"{family}=gpu" for family in FAMILIES)}
N, BLOCK = 110, 16

LU = ["getrf", "getrf:tall", "getrf:wide", "gesv"]
TRIANGLES = ["potrf:L", "potrf:u", "potri:L", "potri:U", "trtri:LN", "trtri:UU"]
SPECTRA = ["syev:VL", "syev:NU", "syevd:VU", "syevr:VAU", "syevx:VAL", "sygvx:VAL1", "sygvx:NAU1"]
RANGES = ["syevr:VIL", "syevr:NVL", "syevx:VVU", "syevx:NIL", "sygvx:VIU2", "sygvx:VVL3"]


def named(precision, *drivers):
    return [f"p{precision}{re.sub('^sy', 'he', driver) if precision in 'cz' else driver}" for driver in drivers]


FEW = named("d", "getrf", "potrf:L", "syevd:VL", "sygvx:VIU1")


@cache
def program(scalapack):
    return build("scalapack_drivers.c", "-rdynamic", scalapack, "-lm")


def solve(drivers, grids="2x2", n=N, offset=0, flaw="none", each="", mpi=OPEN_MPI, **settings):
    """`each` is a shell's assignments, in which RANK is set."""
    script = f'RANK=${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}}; {each} exec "$@"'
    command = [program(mpi.scalapack), grids, n, BLOCK, offset, flaw, *drivers]
    result = on_four_ranks("sh", "-c", script, "-", *command, mpi=mpi, timeout=90, **settings)
    result.lines = [json.loads(line) for line in re.findall(r'{"rank.*', result.stderr)]
    assert len(result.lines) == 4 * len(drivers)
    return result


def answers(result, driver):
    """What every rank in a grid got, and the sums over one grid."""
    inside = [line for line in result.lines if line["driver"] == driver and line["inside"]]
    assert all(line["copied"] == inside[0]["copied"] for line in inside), driver
    return inside[0]["copied"], [sum(values) for values in zip(*(line["spread"] for line in inside), strict=True)]


def assert_same_answers(result, expected, drivers, grids=1):
    for driver in drivers:
        (copied, spread), (own_copied, own_spread) = answers(result, driver), answers(expected, driver)
        tolerance = 1e-9 if driver[1] in "dz" else 2e-3
        assert copied == pytest.approx(own_copied, rel=tolerance), driver
        assert [total / grids for total in spread] == pytest.approx(own_spread, rel=tolerance), driver


def routes(result, driver):
    """For each rank, "gpu" or its reasons."""
    counts = [report["routines"][driver.split(":")[0]] for report in result.reports]
    return [
        " ".join(["gpu"] * (one["gpu_calls"] > 0) + sorted(set(one["reasons"]) - {"workspace_query"})) for one in counts
    ]


def roots(result):
    return [report["rank"] for report in result.reports if report["gpu"]]


def messages(result):
    return {(line["rank"], line["driver"]): line["messages"] for line in result.lines}


def check(drivers, route, settings=None, **layout):
    """The shim gives ScaLAPACK's answers by this route on all ranks."""
    result = solve(drivers, **layout, **settings or GATHERED)
    assert_same_answers(result, solve(drivers, preload=False, **layout), drivers)
    assert {driver: routes(result, driver) for driver in drivers} == {driver: [route] * 4 for driver in drivers}
    return result


@pytest.mark.parametrize("precision", "sdcz")
def test_every_driver_leaves_what_scalapack_does(precision):
    assert len(roots(check(named(precision, *LU, *TRIANGLES, *SPECTRA, *RANGES), "gpu"))) == 1


@both_mpis
def test_submatrices_are_factorised_with_scalapacks_own_pivots(mpi):
    check(named("d", "getrf:tall", "gesv", "potrf:U"), "gpu", offset=3, mpi=mpi)


# ScaLAPACK's own eigenvectors are wrong in some of these layouts, so it solves the plain one.
@pytest.mark.parametrize(
    ("grids", "offset"), [("2x2", 3), ("4x1", 2), ("1x4", 1), ("3x1", 1), ("1x1", 0), ("2x1,1x2", 1)]
)
def test_any_grid_and_submatrix_gives_the_same(grids, offset):
    drivers = named("z", "getrf:wide", "gesv", "potri:L", "syevd:VU", "syevx:VVL", "sygvx:VIU2")
    result = solve(drivers, grids, offset=offset, **GATHERED)
    count = len(grids.split(","))
    assert_same_answers(result, solve(drivers, preload=False), drivers, count)
    inside = [line["rank"] for line in result.lines if line["driver"] == drivers[0] and line["inside"]]
    for driver in drivers:
        assert routes(result, driver) == ["gpu" if rank in inside else "invalid_arguments" for rank in range(4)]
    assert len(roots(result)) == count


def test_a_matrix_of_several_panels_arrives_whole():
    check(named("z", "potrf:L", "trtri:UN", "gesv"), "gpu", n=1100, offset=1)


@pytest.mark.parametrize(
    ("each", "root"),
    [
        ("FAKE_GPU_DEVICES=$((RANK == 2))", 2),
        ("GPUSHIM_ROUTE= GPUSHIM_MODE=$([ $RANK = 1 ] && echo gpu || echo cpu)", 1),
        ("GPUSHIM_ROUTE= GPUSHIM_MODE=$([ $RANK = 3 ] && echo gpu || echo auto)", 3),
    ],
)
def test_the_rank_that_has_a_gpu_and_may_use_it_solves(each, root):
    assert roots(check(FEW, "gpu", GATHERED | FAKE, each=each)) == [root]


@pytest.mark.parametrize(
    ("settings", "route"),
    [
        (FAKE | {"FAKE_GPU_DEVICES": 0}, "no_gpu"),
        ({"GPUSHIM_ROUTE": ""}, "mode_cpu"),
        ({"GPUSHIM_MEMORY": "16K"}, "out_of_memory"),
    ],
)
def test_all_ranks_leave_to_scalapack_what_none_can_solve(settings, route):
    check(FEW, route, GATHERED | settings)


def test_a_drivers_own_route_outranks_lapacks():
    result = solve(FEW, **GATHERED | {"GPUSHIM_ROUTE": "PDgetrf=cpu, getrf=gpu, pdsyevd=gpu"})
    assert [routes(result, driver)[0] for driver in FEW] == ["mode_cpu", "mode_cpu", "gpu", "mode_cpu"]


def test_a_singular_matrix_gets_scalapacks_info():
    drivers = named("d", "getrf", "potrf:L", "trtri:UN")
    assert all(line["copied"][0] > 0 for line in check(drivers, "singular", flaw="singular").lines)


def test_a_driver_that_the_gpu_gave_back_has_no_inner_driver_gathered():
    result = check(["pdgesv"], "singular", flaw="singular")
    assert (routes(result, "pdgetrf"), result.counts("pdgetrf")["bytes_up"]) == (["singular"] * 4, 0)


def test_only_one_rank_finds_out_that_cusolver_is_missing(tmp_path):
    for library in (BUILD / "fake").glob("lib*"):
        (tmp_path / library.name).symlink_to(build("pblas.c", plugin=True) if "cusolver" in library.name else library)
    assert len(roots(check(FEW, "no_cusolver", GATHERED | {"LD_LIBRARY_PATH": tmp_path}))) == 1


def test_many_small_grids_on_a_node_count_each_others_starts():
    """The call is predicted to save a second, which would pay for one start but not for four."""
    result = solve(["pzheevd:VL"], "1x1,1x1,1x1,1x1", n=700, GPUSHIM_ROUTE="gemm=cpu,trmm=cpu", **ON)
    assert (routes(result, "pzheevd"), roots(result)) == (["not_started"] * 4, [])


def test_a_wrong_result_on_the_gpu_is_replaced_by_scalapacks():
    check(named("d", "syevd:VL"), "check_failed", GATHERED | FAKE | {"FAKE_GPU_SPOIL": "syevd:a:orthogonality"})


def test_a_gpu_that_fails_midway_harms_no_answer():
    """The search ends on the last CUDA call that matters, when most of the result has come down."""
    drivers = named("d", "getrf", "getrf:tall")
    expected = solve(drivers, n=1100, preload=False)
    early, late = 0, 2048
    seen = set()
    while late - early > 1:
        fault = (early + late) // 2
        result = solve(drivers, n=1100, each=f"FAKE_GPU_FAIL_FROM=$((RANK == 0 ? {fault} : 0))", **GATHERED | FAKE)
        assert_same_answers(result, expected, drivers)
        (route,) = set(routes(result, drivers[0]))
        seen.add(route)
        first_is_done = result.reports[0]["routines"].get("dgetrf", {}).get("bytes_down", 0) >= 8 * 1100**2
        early, late = (early, fault) if first_is_done else (fault, late)
    assert "gpu gpu_lost" in seen


def test_the_root_borrows_the_gpu_memory_of_its_grid_alone():
    limit = {"GPUSHIM_MEMORY": "1M", "GPUSHIM_LOG": "info"}
    assert routes(solve(["pdgetrf"], n=400, **GATHERED | limit), "pdgetrf") == ["gpu"] * 4
    assert routes(solve(["pdgetrf"], "1x1", n=400, **GATHERED | limit), "pdgetrf")[3] == "out_of_memory"


# ScaLAPACK's own eigensolvers hang, or blame any argument, if a leading dimension is too small on one rank.
@pytest.mark.parametrize(("flaw", "drivers"), [("short-work", "syevd:VL syevx:VAU"), ("short-ld", "getrf gesv")])
def test_an_argument_that_is_invalid_on_one_rank_fails_on_all(flaw, drivers):
    result = check(named("d", *drivers.split()), "invalid_arguments", flaw=flaw)
    assert all(line["copied"][0] < 0 for line in result.lines)


@pytest.mark.parametrize(
    ("layout", "route"),
    [({"n": 99}, "too_small"), ({"flaw": "unaligned"}, "invalid_arguments")],
    ids=["small", "invalid"],
)
def test_a_small_or_invalid_call_sends_no_message_whatever_the_modes(layout, route):
    drivers = named("d", "getrf", "potrf:L", "syevx:NAL")
    result = check(drivers, route, ON, each="GPUSHIM_MODE=$([ $RANK = 0 ] && echo gpu)", **layout)
    assert messages(result) == messages(solve(drivers, preload=False, **layout))


def test_a_call_that_would_not_gain_costs_one_message_and_starts_no_gpu():
    drivers = named("d", "getrf", "potrf:L")
    result = solve(drivers, n=300, **ON)
    alone = messages(solve(drivers, n=300, preload=False))
    assert messages(result) == {call: count + 1 for call, count in alone.items()}
    assert roots(result) == []


def test_the_option_leaves_the_slices_of_a_driver_thin():
    def products(**settings):
        return solve(["pdgesv"], n=600, GPUSHIM_MODE="cpu", **ON, **settings).counts("dgemm")["cpu_calls"]

    assert products() == products(GPUSHIM_PBLAS_BLOCK=32) != products(GPUSHIM_PBLAS_BLOCK=2048)


def test_auto_gathers_an_eigenproblem_that_pays():
    result = solve(["pzheevd:VL"], n=1200, **ON | FAKE)
    assert (routes(result, "pzheevd"), len(roots(result))) == (["gpu"] * 4, 1)


def test_without_the_option_no_message_is_sent_and_the_report_says_what_would_gain():
    drivers = ["pzheevd:VL"]
    result = solve(drivers, n=900, GPUSHIM_STARTUP="wait", GPUSHIM_ROUTE="gemm=cpu,trmm=cpu", **FAKE)
    assert routes(result, "pzheevd") == ["scalapack_off"] * 4
    assert messages(result) == messages(solve(drivers, n=900, preload=False))
    assert "scalapack_off" not in routes(solve(["pdpotrf:L"], **FAKE), "pdpotrf")


@both_mpis
@pytest.mark.parametrize("precision", "sdcz")
@pytest.mark.parametrize(
    ("tester", "families"),
    [
        ("lu", "getrf"),
        ("llt", "potrf"),
        ("inv", "getrf potrf potri trtri"),
        ("sep", "syevx syevd"),
        ("gsep", "sygvx"),
        ("syevr", "syevr"),
    ],
)
def test_scalapacks_testers_pass(tester, families, precision, mpi, tmp_path):
    name = {"gsep": "SEP", "syevr": "SEPR"}.get(tester, tester.upper()) + ".dat"
    settings = (mpi.testers / name).read_text()
    # ScaLAPACK 2.2.1's psporfs and pdporfs deadlock on some machines, with the reference BLAS alone too.
    (tmp_path / name).write_text(re.sub(r"^T(?=.*Iter\. Ref\.)", "F", settings, flags=re.MULTILINE))
    command = mpi.testers / ("x" + named(precision, tester)[0][1:])
    result = on_four_ranks(command, mpi=mpi, cwd=tmp_path, **GATHERED | {"GPUSHIM_SCALAPACK": "all"})
    if tester == "syevr" and precision in "cz":
        # These two read a variable that they never set, and so fail cases at random, without gpushim too.
        ratios = re.findall(r" [NY] +\S+ +\S+ +(\S+) +(\S+) +(?:PASSED|FAILED)", result.stdout)
        assert len(ratios) > 100
        assert all(float(ratio) < 20 for pair in ratios for ratio in pair), result.stdout
    else:
        assert re.search(r"[1-9]\d* tests completed and passed", result.stdout)
        assert re.search(r" 0 tests completed and failed", result.stdout), result.stdout
        assert "FAILED" not in result.stdout
    if tester == "sep" and precision in "sd":  # the complex testers leave out p?heev
        families += " syev"
    for driver in named(precision, *families.split()):
        assert result.counts(driver)["gpu_calls"] > 0, driver
