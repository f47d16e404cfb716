"""The Python package, installed from its wheel."""

import re
import shutil
import signal
import sys
import textwrap
from pathlib import Path

import pytest
from environments import build_settings, copy_fake, new_environment, pip, site_packages
from harness import FAKE, FORCED, PROGRAMS, ROOT, assert_offloaded, assert_same_numbers, run

ROUTINES = ["dgemm", "zgemm", "dgesv", "dsyevd", "dgesdd"]
WORKERS = """
import multiprocessing, sys
import gpushim
gpushim.install()
import numpy as np

def multiply(n):
    assert (np.ones((n, n)) @ np.ones((n, n)) == n).all()
    return gpushim.report()["routines"]["dgemm"]["gpu_calls"]

if __name__ == "__main__":
    with gpushim.options(mode="gpu"), multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
        print(*pool.map(multiply, [64]))
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip(sys.executable, "wheel", "--no-deps", "--wheel-dir", folder, ROOT, env=build_settings())
    return next(folder.iterdir())


@pytest.fixture(scope="module")
def python(wheel, tmp_path_factory):
    """Its path has a space, which LD_PRELOAD cannot hold."""
    return new_environment(tmp_path_factory.mktemp("my environment"), wheel)


@pytest.fixture
def own_python(wheel, tmp_path):
    return new_environment(tmp_path / "environment", wheel)


def start(*command, **settings):
    return run(*command, preload=False, **settings)


def script(python, text, prelude="import gpushim; gpushim.install(); import numpy as np, os, pytest", **settings):
    return start(python, "-c", f"{prelude}\n{textwrap.dedent(text)}", **settings)


@pytest.mark.parametrize("way", ["script", "module", "install", "command"])
def test_an_unchanged_program_is_offloaded(python, way):
    client = PROGRAMS / "client.py"
    command = {
        "script": [python, "-m", "gpushim", client],
        "module": [python, "-B", "-m", "gpushim", "-m", "client"],
        "install": [python, "-B", "-c", "import gpushim; gpushim.install(); import client"],
        "command": [python.with_name("gpushim"), "run", python, client],
    }[way]
    result = start(*command, "scipy", cwd=PROGRAMS, **FORCED)
    assert_same_numbers(result, start(python, client, "scipy"))
    assert_offloaded(result, ROUTINES)
    assert result.stderr == ""


def test_a_script_keeps_its_arguments_flags_and_status(python, tmp_path):
    (tmp_path / "a b.py").write_text(
        "import sys; print(sys.argv, __name__, __debug__, sys.stdout.write_through); exit(3)"
    )
    result = start(python, "-uO", "-m", "gpushim", "a b.py", "--help", "$x y", cwd=tmp_path, status=3)
    assert result.stdout == "['a b.py', '--help', '$x y'] __main__ False True\n"


def test_without_a_script_it_says_how_it_is_used(python):
    assert start(python, "-m", "gpushim", status=2).stderr == start(python, "-m", "gpushim", "--help").stdout != ""


@pytest.mark.parametrize("method", ["spawn", "forkserver", "fork"])
def test_workers_are_served_with_the_options_of_their_parent(python, method, tmp_path):
    (tmp_path / "pool.py").write_text(WORKERS)
    assert start(python, tmp_path / "pool.py", method).numbers == [1]


def test_installing_after_numpy_says_what_to_do(python):
    late = "import numpy, gpushim; gpushim.install(); gpushim.install()"
    assert len(re.findall("NumPy is already loaded.*Restart", start(python, "-c", late).stderr)) == 1
    assert start(python, "-m", "gpushim", "-c", late).stderr == ""


def test_nothing_is_loaded_or_offered_before_it_is_installed(python):
    text = """
        assert "libgpushim" not in open("/proc/self/maps").read() and "numpy" not in sys.modules
        gpushim.report()
    """
    assert "call gpushim.install() first" in script(python, text, "import gpushim, sys", status=1).stderr


def test_options_hold_inside_their_block_and_the_report_shows_it(python):
    text = """
        a = np.ones((300, 300))
        def route():
            before = gpushim.report()["routines"].get("dgemm", {"gpu_calls": 0})["gpu_calls"]
            a @ a.copy()
            return gpushim.report()["routines"]["dgemm"]["gpu_calls"] - before
        with gpushim.options(MODE=" GPU ", check=False, memory="1G", min_flops=1e6):
            print(route())
            with pytest.raises(KeyError), gpushim.options(gpushim_route="dgemm=cpu", memory=None):
                print(route())
                raise KeyError
            print(route())
        print(route())
        assert "dgemm" in gpushim.table() and gpushim.report()["gpu"] in gpushim.table()
        assert os.environ["GPUSHIM_MODE"] == "cpu" and "GPUSHIM_ROUTE" not in os.environ
    """
    assert script(python, text, GPUSHIM_MODE="cpu").numbers == [1, 0, 1, 0]


@pytest.mark.parametrize(("option", "warning"), [("mode='fast'", "accepts auto, cpu, gpu"), ("sped=1", "no such")])
def test_a_bad_option_is_refused_and_changes_nothing(python, option, warning):
    text = f"""
        with pytest.raises(ValueError, match="refuses"), gpushim.options(route="gemm=cpu", {option}):
            pass
        np.ones((64, 64)) @ np.ones((64, 64))
    """
    result = script(python, text, **FORCED)
    assert_offloaded(result, ["dgemm"])
    assert result.stderr.count(warning) == 1


def test_a_promised_array_is_sent_once_until_the_block_ends(python):
    text = """
        a, x = np.ones((1000, 1000)), np.ones(1000)
        with gpushim.unchanged(a):
            assert (a @ x + a @ x + x @ a == 3000).all()
        print(gpushim.report()["routines"]["dgemv"]["cache_hits"])
        a[500, 1] = 2
        print((a @ x)[500])
        with pytest.raises(ValueError, match="contiguous"), gpushim.unchanged(a[:, ::2]):
            pass
        gpushim.release_memory()
    """
    assert script(python, text, **FORCED).numbers == [2, 1001]


@pytest.mark.parametrize("beside", [True, False], ids=["beside it", "in another site-packages"])
@pytest.mark.parametrize(
    ("driver", "cublas", "cusolver"),
    [
        (13000, "cu13/lib/libcublas.so.13", "cu13/lib/libcusolver.so.12"),
        (12040, "cublas/lib/libcublas.so.12", "cusolver/lib/libcusolver.so.11"),
    ],
    ids=["cu13", "cu12"],
)
def test_nvidias_wheels_are_found(own_python, driver, cublas, cusolver, beside, tmp_path):
    """Those beside it need no help from Python."""
    site = site_packages(own_python) if beside else tmp_path / "other"
    wheels = [copy_fake("cublas", site / "nvidia" / cublas), copy_fake("cusolver", site / "nvidia" / cusolver)]
    copy_fake("cuda", tmp_path / "driver/libcuda.so.1")
    settings = FORCED | {"LD_LIBRARY_PATH": tmp_path / "driver", "FAKE_GPU_DRIVER": driver}
    settings |= {"LD_PRELOAD": site / "gpushim/lib/libgpushim.so"} if beside else {"PYTHONPATH": site}
    text = "np.linalg.inv(np.eye(64)); print(open('/proc/self/maps').read())"
    result = script(own_python, text, **settings)
    assert_offloaded(result, ["dgesv"])
    assert all(str(library) in result.stdout for library in wheels)


def test_doctor_makes_do_with_numpys_openblas(python, tmp_path):
    (tmp_path / "libopenblas.so.0").write_text("not a library")
    result = start(python.with_name("gpushim"), "doctor", LD_LIBRARY_PATH=f"{tmp_path}:{FAKE['LD_LIBRARY_PATH']}")
    assert re.search(r"ok +library +" + re.escape(str(site_packages(python))), result.stdout)
    assert re.search(r"ok +CPU LAPACK .*numpy\.libs.*64-bit", result.stdout)
    assert len(re.findall(r"ok +test call .* ran on the GPU", result.stdout)) == 2


def test_the_command_passes_on_none_of_pythons_signals(python):
    result = start(python.with_name("gpushim"), "run", shutil.which("grep"), "SigIgn", "/proc/self/status")
    assert not int(result.stdout.split()[1], 16) & (1 << signal.SIGPIPE - 1 | 1 << signal.SIGXFSZ - 1)


def test_a_type_checker_sees_the_package(python, tmp_path):
    wrong = "import gpushim; text: str = gpushim.report()"
    result = start(sys.executable, "-m", "mypy", "--python-executable", python, "-c", wrong, cwd=tmp_path, status=1)
    assert 'expression has type "dict[str, Any]"' in result.stdout


def test_julias_script_leads_to_the_packages_library(python):
    path = Path(start(python.with_name("gpushim"), "julia").stdout.strip())
    library = path.parent / re.search(r'raw"(.*)"', path.read_text())[1]
    assert library.resolve() == site_packages(python) / "gpushim/lib/libgpushim.so"
