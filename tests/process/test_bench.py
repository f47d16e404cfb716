"""bench/run: its tables and plot from made-up times, and dry runs on the fake GPU."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BUILD, FAKE, ROOT, SHIM, run


@pytest.fixture
def page(monkeypatch, tmp_path):
    """A copy of docs/performance.md, which is what gets published."""
    monkeypatch.syspath_prepend(ROOT / "bench")
    for name in ("performance.md", "benchmarks.md"):
        shutil.copy(ROOT / "docs" / name, tmp_path)
    monkeypatch.setattr("publishing.DOCS", tmp_path)
    return tmp_path / "performance.md"


def published(page, part):
    return page.read_text().split(f"<!-- bench/run {part} -->\n")[1].split("<!-- end -->")[0]


def bench(*arguments, status=0, **settings):
    command = [sys.executable, "-B", ROOT / "bench/run", *arguments]
    return run(*command, preload=False, report=False, status=status, timeout=600, **FAKE, **settings)


def test_the_manual_has_a_place_for_every_part_and_no_target():
    usage = subprocess.run(
        [sys.executable, "-B", ROOT / "bench/run", "--help"], capture_output=True, text=True, check=True
    )
    parts = re.findall(r"\w+", re.search(r"any of (.*?);", usage.stdout, re.DOTALL)[1])
    manual = "".join((ROOT / "docs" / name).read_text() for name in ("performance.md", "benchmarks.md"))
    assert parts == re.findall(r"<!-- bench/run (?!machines)(\w+) -->", manual)
    assert not re.search(r"\| Targets? \||missed|not measured \|", manual)


def test_publishing_replaces_one_part_and_only_prints_its_targets(page, capsys):
    from publishing import Section, at_least

    before = page.read_text()
    section = Section("cache", publishes=True)
    section.table(["Work", "Target", "Gain"], [["sgemv", at_least(3.0, 2), 3.0]])
    section.at_most(r"Back\slash \1", 1234.56, 2)
    section.close("a machine")
    assert published(page, "cache") == (
        "<!-- on: a machine -->\n\n| Work | Gain |\n|---|---|\n| sgemv | 3.00 |\n\n"
        "| Measure | Figure |\n|---|---|\n| Back\\slash \\1 | 1235 |\n\n"
    )
    ours = re.compile(r"<!-- bench/run (cache|machines) -->.*?<!-- end -->", re.DOTALL)
    assert ours.sub("", page.read_text()) == ours.sub("", before)
    assert "| 1235 | at most 2: **missed** |" in capsys.readouterr().out
    assert len(section.missed) == 1


def test_each_machine_is_named_once(page):
    from publishing import Section

    page.write_text("".join(f"<!-- bench/run {name} -->\n<!-- end -->\n" for name in ("machines", "a", "b", "c")))
    Section("a", publishes=True).close("H200, 53.1 GB/s up and 54.2 down")
    Section("b", publishes=True).close("H200, 48.0 GB/s up and 51.9 down")
    assert published(page, "machines") == "The machine: H200, 53.1 GB/s up and 54.2 down.\n"
    Section("c", publishes=True).close("H100")
    assert "| `a`, `b` | H200, 53.1 GB/s up and 54.2 down |\n| `c` | H100 |" in published(page, "machines")


def test_a_failing_part_spares_the_others_and_a_dry_run_is_not_published(tmp_path):
    saved = tmp_path / "figures"
    result = bench("math", "cache", "--brief", "--shrink", 16, "--save", saved, status=1, FAKE_GPU_DEVICES=0)
    assert "math stopped: sgemm did not stay on the GPU" in result.stderr
    assert re.findall(r"^(\w+) took \d+ s", result.stdout, re.MULTILINE) == ["math", "cache"]
    loaded = bench("--load", saved).stdout
    assert re.findall(r"`bench/run (\w+)` on", loaded) == ["cache"]
    assert re.search(r"\| sgemv, .* \|", loaded)[0] in result.stdout
    assert "holds a dry run" in bench("--load", saved, "--publish", status=2).stderr
    assert "cannot read figures" in bench("--load", ROOT / "README.md", status=1).stderr


@pytest.mark.big
@pytest.mark.parametrize("part", ["calls", "level3", "math", "lapack", "svd", "numpy", "batches", "beyond"])
def test_a_part_of_single_calls_runs_on_the_fake(part):
    assert f"`bench/run {part}` on: " in bench(part, "--shrink", 16, OPENBLAS_NUM_THREADS=1).stdout


@pytest.mark.usefixtures("page")
def test_no_case_can_hide_the_route_of_another():
    from timing import with_no_routine_twice

    cases = [("dgesdd", 8), ("dgesdd-graded", 8), ("dgetrf", 8), ("dgetrf+dgetri", 8), ("dgesdd", 9)]
    assert with_no_routine_twice(cases) == [[cases[0], cases[2]], [cases[1], cases[3]], [cases[4]]]


def test_two_builds_are_compared_on_the_gpu_or_not_at_all():
    command = [sys.executable, "-B", ROOT / "bench/run", "compare", "--old", SHIM, "--seconds", 0, "--shrink", 16]
    table = run(*command, preload=False, report=False, OPENBLAS_NUM_THREADS=1, **FAKE).stdout
    assert len(re.findall(r", n = \d+( \| [-+.e\d]+){4} \| at ", table)) == 11
    assert "on: Fake GPU 0" in table
    refusal = run(*command, preload=False, report=False, status=1, OPENBLAS_NUM_THREADS=1, FAKE_GPU_DEVICES=0, **FAKE)
    assert "did not stay on the GPU" in refusal.stderr


def test_products_are_timed_once_and_published_from_their_saved_figures(page, monkeypatch):
    import timing
    from calls import calls
    from level3 import level3
    from publishing import Section, load_findings

    timed = []

    def made_up(command, environment=None):
        """The floor's kernel is half its upload. NVBLAS is faster with the larger tile."""
        environment = environment or {}
        preload, is_floor = environment.get("LD_PRELOAD", ""), "floor" in str(command[0])
        factor = 1 if is_floor else 2 if "gpushim.so" in preload else 100
        if "nvblas" in preload:
            factor = 10 if "4096" in Path(environment["NVBLAS_CONFIG_FILE"]).read_text() else 20
        cases = [str(word).split(":") for word in command if ":" in str(word)]
        timed.extend((factor, *case) for case in cases)
        times = [(work, n, factor * (int(n) / 1024) ** 3) for work, n in cases]
        if is_floor:
            return ["a GPU", *(f"{work} {n} {ms / 2} {ms} 0" for work, n, ms in times)]
        return [f"{work} {n} {ms}" for work, n, ms in times]

    for name in ("run", "run_offloaded"):
        monkeypatch.setattr(timing, name, made_up)
    monkeypatch.setattr(timing, "describe_gpu", lambda: "a GPU")
    monkeypatch.setattr("publishing.BUILD", page.parent)
    timer, saved = timing.Timer(brief=True), page.parent / "figures"
    for part in (calls, level3):
        section = Section(part.__name__, publishes=False, save=saved)
        part(section, timer)
        section.close("a machine")
    assert len(timed) == len(set(timed))
    assert "level3: sgemm, n = 8192: times cuBLAS's kernel alone (256.0 ms), at most 1.1" in section.missed
    (page.parent / "speed.svg").unlink()
    for findings in load_findings(saved):
        findings.publish()
    assert "| dgemm, n = 4096 | 6400 | 640 | 128 | 64.0 | 50.0 | 5.00 | 2.00 |\n" in published(page, "level3")
    assert "](speed.svg)" in published(page, "calls")
    plot = (page.parent / "speed.svg").read_text()
    assert all(f">{name}<" in plot for name in ("gpushim", "NVBLAS", "OpenBLAS", "Floor", "dgemm", "sgemm"))


def test_every_shape_is_a_valid_call(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    from automatic import SIZES

    shapes = [f"{name}:12x12x4" + "x3" * ("batch" in name) for name in SIZES]
    result = run(BUILD / "bench/bench_shapes", *shapes, OPENBLAS_NUM_THREADS=1)
    assert {line.split()[0] for line in result.stdout.splitlines() if " auto " in line} == set(shapes)
    for name in SIZES:
        assert result.counts(name.split("-")[0])["gpu_calls"] > 0, name


def run_drivers(*options, status=0, **settings):
    """A dry run of the part drivers."""
    return bench("drivers", "--shrink", 16, *options, status=status, OPENBLAS_NUM_THREADS=1, **settings)


def test_every_driver_of_scipy_is_timed_on_the_gpu():
    table = run_drivers().stdout
    assert len(re.findall(r"\d( \| [.e\d-]+){3} \| at least ", table)) == 12
    assert re.search(r"6200x62( \| [.e\d-]+){3} \| at most 2|dqrls was left out", table)


@pytest.mark.big
def test_dqrls_is_timed_beside_dgeqrf():
    assert re.search(r"6200x62( \| [.e\d-]+){3} \| at most 2", run_drivers("--rows", "dqrls").stdout)


def test_a_driver_on_the_cpu_gives_its_reasons_and_no_figure():
    result = run_drivers("--rows", "eig-left,schur", status=1, FAKE_GPU_DEVICES=0)
    assert result.stdout.count("| not measured | at least") == 2
    assert re.search(r"eig-left: dgeev ran on the CPU: .*no_gpu", result.stderr)


@pytest.mark.usefixtures("page")
@pytest.mark.parametrize("answer", ["1 2.001", "1 nan", "1"])
def test_a_driver_with_another_answer_gives_no_figure(monkeypatch, answer):
    import drivers
    from publishing import Section

    report = {"dgees": {"gpu_calls": 2, "cpu_calls": 0, "gpu_seconds": 1.0, "cpu_seconds": 0.0, "reasons": {}}}
    monkeypatch.setattr(drivers, "run", lambda _: ["schur 1500 9", "answer schur 1 2"])
    monkeypatch.setattr(drivers, "run_reported", lambda *_: (["schur 1500 3", f"answer schur {answer}"], report))
    with pytest.raises(SystemExit, match="schur: its answer differs"):
        drivers.drivers(Section("drivers", publishes=False), ["schur"])


@pytest.mark.parametrize(
    ("options", "message"), [(["--rows", "shur"], "there is no row 'shur'"), (["--publish"], "only whole and at full")]
)
def test_drivers_refuses_bad_options(options, message):
    assert message in run_drivers(*options, status=2).stderr


def run_programs(*options, status=0):
    """A dry run of the part programs."""
    return bench("programs", "--shrink", 16, *options, status=status)


def test_a_program_is_timed_in_four_ways_and_its_runs_are_kept(tmp_path):
    options = ["--only", "subspace,small_calls", "--rounds", 2, "--keep", tmp_path / "runs"]
    first, second = run_programs(*options), run_programs(*options)
    assert "| Seconds | Built on | OpenBLAS | gpushim | GPU started | Floor |" in first.stdout
    row = re.search(r"\(`subspace`\) \| C( \| \S+ \(\S+ to \S+\)){3}( \| [-.e\d]+){3} \|", first.stdout)
    assert row, first.stdout
    assert "left out" not in first.stdout
    assert "runs that loaded CUDA | 0 |" in first.stdout
    assert "threads that gpushim adds | 0 |" in first.stdout
    assert row[0] in second.stdout
    assert (first.stderr.count("(kept)"), second.stderr.count("(kept)")) == (0, 7)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--only", "kalman,kalmann"], "there is no program 'kalmann'"),
        (["--rounds", 0], "at least 1"),
        (["--publish"], "only whole and at full size"),
        (["--mkl-python", "no-such-python"], "cannot run no-such-python"),
    ],
)
def test_programs_refuses_bad_options(options, message):
    assert message in run_programs(*options, status=2).stderr


@pytest.mark.usefixtures("page")
def test_sleeps_that_overlap_are_subtracted_once():
    from processes import covered

    assert covered([(11, 14), (0, 2), (10, 13), (11.5, 12)]) == 6


@pytest.mark.usefixtures("page")
@pytest.mark.parametrize(("call_seconds", "threads", "floor"), [([7], 1, 3), ([32], 4, 2), ([0, 6, 8, 7], 1, 2)])
def test_the_floor_counts_calls_that_overlap_once(monkeypatch, call_seconds, threads, floor):
    import processes

    reports = [{"call_seconds": seconds} for seconds in call_seconds]
    monkeypatch.setattr(processes, "time_reported", lambda *_: (processes.Run(10, ["1"]), reports))
    assert processes.time_outside_calls([], threads).seconds == floor


@pytest.fixture
def made_up_programs(page, monkeypatch):
    """Every run takes the time of its kind, and answers 1 unless a test changes that."""
    import contest
    from processes import Run

    runs = {kind: Run(time, ["1"]) for kind, time in {"alone": 9.0, "shim": 3.0, "started": 2.0, "floor": 1.7}.items()}
    monkeypatch.setattr(contest, "time_process", lambda _, environment: runs["shim" if environment else "alone"])
    monkeypatch.setattr(contest, "time_started", lambda _, head_start: runs["started"])
    monkeypatch.setattr(contest, "time_outside_calls", lambda _, threads: runs["floor"])
    for module in ("contest", "whole_programs"):
        monkeypatch.setattr(f"{module}.can_import", lambda package: package in ("numpy", "scipy"))
    for name in ("require_baselines", "read_cuda_files"):
        monkeypatch.setattr(f"whole_programs.{name}", lambda *_: None)
    return runs


def publish_programs(*names, brief=False):
    from contest import Plan
    from publishing import Section
    from whole_programs import programs

    section = Section("programs", publishes=True)
    programs(section, names, Plan(rounds=1, brief=brief), None)
    section.close("a machine")
    return section


@pytest.mark.usefixtures("made_up_programs")
def test_programs_publishes_figures_and_only_prints_targets(page, capsys):
    section = publish_programs("kalman", "mlp", "glm")
    assert "| Kalman filter (`kalman`) | NumPy | 9.00 | 3.00 | 2.00 | 1.70 | 3.00 |" in published(page, "programs")
    assert "Target" not in page.read_text()
    printed = capsys.readouterr().out
    assert "`glm` was left out, because statsmodels is not installed" in printed
    assert "| `kalman`: seconds beyond 1.5 times the floor | 0.450 | at most 0.6 |" in printed
    assert "| `kalman`: times faster than OpenBLAS | 3.00 | at least 2.7 |" in printed
    assert "`mlp`: seconds beyond" not in printed
    assert "programs: `kalman`: seconds longer than with the GPU started, at most 0.6" in section.missed


@pytest.mark.usefixtures("made_up_programs")
def test_a_brief_run_of_programs_has_only_what_users_see(page):
    assert publish_programs("kalman", "expm", brief=True).missed == []
    text = published(page, "programs")
    assert "these 2 programs run **3.0 times** faster than with OpenBLAS. Each was run once" in text
    assert "| Kalman filter (`kalman`) | NumPy | 9.00 | 3.00 | 3.00 |" in text
    assert ">Kalman filter<" in (page.parent / "programs.svg").read_text()


def test_a_run_in_doubt_gives_no_figure(made_up_programs, page, capsys):
    made_up_programs["started"] = made_up_programs["started"]._replace(remark="no GPU was started")
    publish_programs("kalman")
    assert "(`kalman`) | NumPy | 9.00 | 3.00 |  | 1.70 |" in page.read_text()
    assert "a run was left out, because no GPU was started" in capsys.readouterr().out
    made_up_programs["shim"] = made_up_programs["shim"]._replace(remark="gpushim: the GPU was lost")
    with pytest.raises(SystemExit, match="these failed: kalman"):
        publish_programs("kalman")


def test_a_wrong_answer_is_not_published(made_up_programs, page):
    made_up_programs["shim"] = made_up_programs["shim"]._replace(words=["1.001"])
    before = page.read_text()
    with pytest.raises(SystemExit, match="these failed: kalman"):
        publish_programs("kalman")
    assert page.read_text() == before


@pytest.mark.big
def test_every_program_runs_in_every_way(monkeypatch, tmp_path):
    """NumPy stands in for CuPy, which shows that each port computes what its original does."""
    (tmp_path / "cupy.py").write_text("from numpy import *\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    result = run_programs("--rounds", 1)
    assert "Geometric mean of 17 of the 17 programs" in result.stdout
    assert "left out" not in result.stdout
    assert result.stderr.count("    CuPy: ") == 3
    assert run_programs("--only", "numpy_solvers").stdout.count(", n = 4000 | ") == 3
