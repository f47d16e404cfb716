"""One rank at a time, with the variables that its launcher would set. test_mpi.py has real launchers."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import BUILD, FAKE, FORCED, LINKED, OPENBLAS, build, output, run


@pytest.fixture(scope="module")
def user():
    return build("settings_user.c", *OPENBLAS)


def open_mpi(local, count, first=0):
    values = {"RANK": first + local, "SIZE": first + count, "LOCAL_RANK": local, "LOCAL_SIZE": count}
    return {f"OMPI_COMM_WORLD_{name}": value for name, value in values.items()}


def mpich(local, count, first=0):
    return {"PMI_RANK": first + local, "PMI_SIZE": first + count, "MPI_LOCALRANKID": local, "MPI_LOCALNRANKS": count}


def slurm(local, count, first=0):
    """The earlier ranks are on two nodes."""
    return {
        "SLURM_PROCID": first + local,
        "SLURM_STEP_NUM_TASKS": first + count,
        "SLURM_LOCALID": local,
        "SLURM_NODEID": 2 if first else 0,
        "SLURM_STEP_TASKS_PER_NODE": f"{first // 2}(x2),{count}" if first else count,
    }


def named(local_rank, local_count, rank, size):
    return lambda local, count, first=0: {
        local_rank: local,
        local_count: count,
        rank: first + local,
        size: first + count,
    }


def flux(local, count, first=0):
    """Its nodes have the same number of tasks, but for the last."""
    nodes = -(-(first + count) // count)
    return named("FLUX_TASK_LOCAL_ID", "UNUSED", "FLUX_TASK_RANK", "FLUX_JOB_SIZE")(local, count, first) | {
        "FLUX_JOB_NNODES": nodes
    }


LAUNCHERS = {
    "Open MPI": open_mpi,
    "MPICH": mpich,
    "Slurm": slurm,
    "Flux": flux,
    "MVAPICH2": named(*(f"MV2_COMM_WORLD_{name}" for name in ("LOCAL_RANK", "LOCAL_SIZE", "RANK", "SIZE"))),
    "MVAPICH": named(*(f"MVP_COMM_WORLD_{name}" for name in ("LOCAL_RANK", "LOCAL_SIZE", "RANK", "SIZE"))),
    "jsrun": named(*(f"JSM_NAMESPACE_{name}" for name in ("LOCAL_RANK", "LOCAL_SIZE", "RANK", "SIZE"))),
    "PALS": named("PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE", "PALS_RANKID", "PMI_SIZE"),
    "PALS with Cray's PMI": named("PALS_LOCAL_RANKID", "PMI_LOCAL_SIZE", "PALS_RANKID", "PMI_SIZE"),
    "Cray's PMI": named("PMI_LOCAL_RANK", "PMI_LOCAL_SIZE", "PMI_RANK", "PMI_SIZE"),
}
every_launcher = pytest.mark.parametrize("launcher", LAUNCHERS.values(), ids=LAUNCHERS)


def placement(user, **settings):
    """The GPU that a rank takes, and how many ranks it believes to be on it."""
    result = run(user, 10, 1, GPUSHIM_LOG="info", **FAKE, **FORCED, **settings)
    assert result.counts("dgemm")["gpu_calls"] == 1
    sharers = re.search(r"ranks on it: (\d+)", result.stderr)
    return int(result.report["gpu"].split()[-1]), int(sharers[1]) if sharers else 1


@every_launcher
def test_the_ranks_of_a_node_take_its_gpus_in_turn(user, launcher):
    taken = [placement(user, FAKE_GPU_DEVICES=3, **launcher(local, 4, first=14)) for local in range(4)]
    assert taken == [(0, 2), (1, 1), (2, 1), (0, 2)]


@pytest.mark.parametrize(
    ("taken", "settings", "expected"),
    [
        (0b0001, {}, 1),
        (0b0111, {}, 3),
        (0b1100, mpich(2, 8), 0),
        (0b1000, {"GPUSHIM_DEVICES": "3,3,2,0"}, 2),
    ],
)
def test_the_next_free_gpu_replaces_one_in_exclusive_use(user, taken, settings, expected):
    assert placement(user, FAKE_GPU_DEVICES=4, FAKE_GPU_TAKEN=taken, **settings)[0] == expected


def test_two_gpus_in_exclusive_use_are_replaced_by_two_others(user):
    result = run(user, 10, 1, FAKE_GPU_DEVICES=5, FAKE_GPU_TAKEN=0b00101, GPUSHIM_GPUS=3, **FAKE, **FORCED)
    assert sorted(gpu["ordinal"] for gpu in result.report["gpus"]) == [1, 3, 4]


def test_no_gpu_beyond_the_listed_ones_replaces_one_in_exclusive_use(user):
    result = run(user, 10, 1, FAKE_GPU_DEVICES=4, FAKE_GPU_TAKEN=0b0011, GPUSHIM_DEVICES="0,1", **FAKE, **FORCED)
    assert result.counts("dgemm")["reasons"] == {"no_gpu": 1}


def test_they_take_turns_on_the_listed_gpus_that_exist(user):
    settings = {"FAKE_GPU_DEVICES": 4, "GPUSHIM_DEVICES": "3, 9, 1"}
    assert [placement(user, **settings, **mpich(local, 3)) for local in range(3)] == [(3, 2), (1, 1), (3, 2)]


def test_a_gpu_that_is_listed_twice_is_shared_by_both_turns(user):
    settings = {"FAKE_GPU_DEVICES": 2, "GPUSHIM_DEVICES": "0,0,1,1"}
    taken = [placement(user, **settings, **mpich(local, 5)) for local in range(5)]
    assert taken == [(0, 3), (0, 3), (1, 2), (1, 2), (0, 3)]


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        pytest.param(slurm(0, 1) | open_mpi(1, 4), (1, 2), id="mpirun in a Slurm job"),
        pytest.param(slurm(0, 1) | flux(1, 4), (1, 2), id="Flux in a Slurm job"),
        pytest.param({"SLURM_PROCID": 0, "SLURM_LOCALID": 0, "SLURM_TASKS_PER_NODE": 8}, (0, 1), id="batch script"),
        pytest.param(slurm(3, 4) | {"SLURM_GPUS_ON_NODE": 2}, (1, 2), id="all see all GPUs"),
        pytest.param(slurm(3, 4) | {"SLURM_GPUS_ON_NODE": 4, "FAKE_GPU_DEVICES": 1}, (0, 1), id="--gpus-per-task"),
        pytest.param(
            slurm(3, 4) | {"SLURM_GPUS_ON_NODE": 4, "FAKE_GPU_DEVICES": 1, "PALS_LOCAL_RANKID": 3},
            (0, 1),
            id="the same on a Cray",
        ),
        pytest.param(slurm(1, 4) | {"PMI_LOCAL_RANK": 1}, (1, 2), id="srun on a Cray"),
        pytest.param(slurm(3, 4) | {"SLURM_GPUS_ON_NODE": 2, "FAKE_GPU_DEVICES": 1}, (0, 2), id="--ntasks-per-gpu"),
        pytest.param(slurm(3, 4) | {"SLURM_GPUS_ON_NODE": 2, "GPUSHIM_DEVICES": "0"}, (0, 4), id="all on one"),
        pytest.param(slurm(3, 4) | {"SLURM_GPUS_ON_NODE": 4, "GPUSHIM_DEVICES": "1,1"}, (1, 2), id="twice in a pair"),
        pytest.param(slurm(1, 8) | {"SLURM_STEP_TASKS_PER_NODE": "8(x"}, (1, 4), id="cut short"),
        pytest.param(open_mpi(3, 0), (1, 2), id="impossible count"),
        pytest.param({"OMPI_COMM_WORLD_LOCAL_RANK": "-1", "MPI_LOCALRANKID": "%s"}, (0, 1), id="unreadable"),
    ],
)
def test_other_ways_to_be_launched(user, variables, expected):
    assert placement(user, **{"FAKE_GPU_DEVICES": 2} | variables) == expected


@pytest.mark.parametrize(
    ("ranks", "memory", "most_mib"), [(1, "", 12.8), (4, "", 3.2), (4, "50%", 2), (4, "6M", 6), (2, "", 6.4)]
)
def test_a_share_of_gpu_memory_is_divided_and_a_size_is_not(user, ranks, memory, most_mib):
    settings = {"FAKE_GPU_MEMORY": 16 << 20, "GPUSHIM_MEMORY": memory, "GPUSHIM_LOG": "info"}
    result = run(user, 1000, 1, **FAKE, **FORCED, **settings, **open_mpi(0, ranks))
    assert result.counts("dgemm")["gpu_calls"] == 1
    held = max(map(int, re.findall(r"holding (\d+)", result.stderr)))
    assert most_mib / 2 < held / 2**20 <= most_mib


def test_unbound_ranks_divide_the_copy_threads(user):
    def threads(*wrapper, **settings):
        log = run(*wrapper, user, 10, 1, GPUSHIM_LOG="info", **FAKE, **FORCED, **settings).stderr
        return int(re.search(r"copy threads: (\d+)", log)[1])

    cores = os.cpu_count()
    assert threads(**slurm(0, cores)) == 1
    assert threads(**slurm(0, cores), GPUSHIM_THREADS=3) == 3
    assert threads(**slurm(0, 1, first=1000)) == threads()
    assert threads("taskset", "-c", min(os.sched_getaffinity(0)), **slurm(0, 1)) == 1


def test_a_crowd_on_one_gpu_does_not_start_it(user):
    settings = FAKE | {"OPENBLAS_NUM_THREADS": 1, "GPUSHIM_STARTUP": "wait", "GPUSHIM_DEVICES": "0"}
    assert run(user, 1000, 1, **settings, **mpich(0, 2)).counts("dgemm")["gpu_calls"] == 1
    assert run(user, 1000, 1, **settings, **mpich(0, 256)).report["gpu"] is None


def test_a_profile_of_a_gpu_alone_is_divided_too(user, tmp_path):
    run(user, 500, 3, GPUSHIM_RECORD=tmp_path / "profile", GPUSHIM_CACHE="off", **FAKE, **FORCED)

    def predicted(ranks):
        settings = {"GPUSHIM_PROFILE": tmp_path / "profile", "GPUSHIM_LOG": "trace", "GPUSHIM_DEVICES": "0"}
        log = run(user, 500, 1, **settings, **mpich(0, ranks)).stderr
        assert "using the profile" in log
        return float(re.search(r"predicted_gpu_ms=([\d.]+)", log)[1])

    assert predicted(256) > 4 * predicted(1)


@every_launcher
def test_reports_and_logs_name_the_rank(user, launcher, tmp_path):
    paths = {"GPUSHIM_REPORT": tmp_path / "%r.json", "GPUSHIM_LOG_FILE": tmp_path / "%r.log"}
    run(user, 10, 1, GPUSHIM_LOG="trace", **paths, **launcher(1, 3, first=4))
    report = json.loads((tmp_path / "5.json").read_text())
    assert (report["format"], report["rank"], report["ranks"]) == (1, 5, 7)
    assert re.search(r"forwards to .* \(rank 5\)\n.*actual_ms=[\d.]+ rank=5\n", (tmp_path / "5.log").read_text())
    for table in (
        run(user, 10, 1, GPUSHIM_REPORT="stderr", **launcher(1, 3)),
        run(BUILD / "gpushim", "run", user, 10, 1, preload=False, report=False, **launcher(1, 3)),
    ):
        assert table.stderr.startswith("gpushim report for rank 1 of 3. GPU")


def test_ranks_with_one_path_keep_each_others_reports(user, tmp_path):
    def job(ranks, calls):
        with ThreadPoolExecutor(ranks) as pool:
            path = tmp_path / "report"
            list(pool.map(lambda rank: run(user, 10, calls, GPUSHIM_REPORT=path, **mpich(rank, ranks)), range(ranks)))
        reports = [json.loads(path.read_text()) for path in tmp_path.iterdir()]
        return sorted(report["rank"] for report in reports if report["routines"]["dgemm"]["cpu_calls"] == calls)

    assert job(6, calls=1) == list(range(6))
    assert job(6, calls=2) == list(range(6))
    assert len(list(tmp_path.iterdir())) == 6
    assert job(2, calls=3) == [0, 1]
    assert json.loads((tmp_path / "report").read_text())["ranks"] == 2


@pytest.mark.parametrize(
    "variables",
    [
        pytest.param(lambda rank: {"PMI_ID": rank, "MPI_LOCALRANKID": rank % 2, "MPI_LOCALNRANKS": 2}, id="-pmi-port"),
        pytest.param(lambda rank: {"PMIX_RANK": rank, "MPI_LOCALRANKID": rank % 2, "MPI_LOCALNRANKS": 2}, id="PMIx"),
        pytest.param(lambda rank: {"MPI_LOCALRANKID": rank, "MPI_LOCALNRANKS": 4}, id="only a local rank"),
    ],
)
@pytest.mark.parametrize("name", ["report", "report.%r", "report.%R"])
def test_no_report_is_lost_if_the_launcher_keeps_the_jobs_size_to_itself(user, variables, name, tmp_path):
    for rank in (2, 0, 3, 1):
        run(user, 10, 1, GPUSHIM_REPORT=tmp_path / name, **variables(rank))
    reports = {path.name: json.loads(path.read_text())["rank"] for path in tmp_path.iterdir()}
    assert reports == {"report.2" if "%" in name else name: 2, "report.0": 0, "report.1": 1, "report.3": 3}


def test_ranks_keep_each_others_reports_behind_a_link(user, tmp_path):
    (tmp_path / "link").symlink_to("target")
    for rank in range(3):
        run(user, 10, 1, GPUSHIM_REPORT=tmp_path / "link", **mpich(rank, 3))
    assert [json.loads((tmp_path / name).read_text())["rank"] for name in ("target", "link.1", "link.2")] == [0, 1, 2]


def test_a_rank_reads_the_profile_that_it_recorded(user, tmp_path):
    run(user, 500, 3, GPUSHIM_RECORD=tmp_path / "profile.%r", **mpich(1, 2))
    log = run(user, 500, 1, GPUSHIM_PROFILE=tmp_path / "profile.%r", GPUSHIM_LOG="info", **mpich(1, 2)).stderr
    assert f"using the profile {tmp_path}/profile.1" in log


def test_ranks_may_all_report_on_stdout(user, tmp_path):
    script = f"for rank in 0 1; do PMI_RANK=$rank {user} 10 1 2>&1 >/dev/null; done > out"
    run("sh", "-c", script, cwd=tmp_path, GPUSHIM_REPORT="/dev/stderr", PMI_SIZE=2)
    assert re.findall(r'"rank": (\d)', (tmp_path / "out").read_text()) == ["0", "1"]


@pytest.fixture(scope="module")
def pblas_user():
    return build("pblas_user.c", build("pblas.c", "-DOWN=48", plugin=True))


@pytest.mark.parametrize("gpu", [{}, FAKE | FORCED, FAKE | {"FAKE_GPU_DEVICES": 0}, {"GPUSHIM_MODE": "cpu"}])
def test_the_pblas_block_is_the_same_with_or_without_a_gpu(pblas_user, gpu):
    assert run(pblas_user, GPUSHIM_PBLAS_BLOCK=" 2048\r", **gpu).numbers == [2048]
    assert run(pblas_user, **gpu).numbers == [48]
    assert run(pblas_user, GPUSHIM_SCALAPACK=" On", **gpu).numbers == [2048]
    assert run(pblas_user, GPUSHIM_SCALAPACK="on", GPUSHIM_PBLAS_BLOCK=64, **gpu).numbers == [64]


@pytest.mark.parametrize("value", ["0", "-1", "4K", "2.5", "32769", "large"])
def test_a_bad_pblas_block_leaves_scalapacks_own(pblas_user, value):
    result = run(pblas_user, GPUSHIM_PBLAS_BLOCK=value)
    assert result.numbers == [48]
    assert re.fullmatch(r"gpushim: ignoring GPUSHIM_PBLAS_BLOCK=.* from 1 to 32768.*\n", result.stderr)


def test_each_plug_in_keeps_its_own_pblas_block():
    one, other = (build("pblas.c", f"-DOWN={block}", plugin=True) for block in (48, 64))
    steps = ["open", one, "run", one, "open", other, "run", other, "run", one, "close", one, "gone", one, "run", other]
    assert run(build("plugin_host.c"), *steps).numbers == [48, 64, 48, 64]


def test_a_static_scalapack_linked_after_the_shim_keeps_its_usual_block():
    program = build("pblas_user.c", build("pblas.c", "-c"), *LINKED)
    assert run(program, preload=False).numbers == [32]
    assert run(program, preload=False, GPUSHIM_PBLAS_BLOCK=512).numbers == [512]


@pytest.mark.parametrize("option", ["off", "on"])
def test_a_driver_gets_all_its_arguments_from_a_scalapack_without_blacs(option):
    program = build("driver_user.c", build("lone_driver.c", plugin=True))
    result = run(program, GPUSHIM_SCALAPACK=option, **FAKE, **FORCED)
    assert result.numbers == run(program, preload=False).numbers == [1, 1]
    assert result.counts("pzhegvx")["reasons"] == {"unsupported": 1}


def test_a_static_scalapack_linked_after_the_shim_keeps_its_drivers(tmp_path):
    output("ar", "rc", tmp_path / "scalapack.a", build("lone_driver.c", "-c"))
    program = build("driver_user.c", *LINKED, tmp_path / "scalapack.a")
    assert run(program, GPUSHIM_SCALAPACK="on").numbers == [1, 0]
