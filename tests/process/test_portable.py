"""What is built for other machines, with conda-forge's tools: RHEL 8's glibc and GCC, the wheel, the conda package."""

import os
import platform
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from harness import (
    BUILD,
    CLIENT_ROUTINES,
    FAKE,
    FORCED,
    OPENBLAS,
    ROOT,
    WHEELS,
    assert_offloaded,
    assert_same_numbers,
    build,
    output,
    run,
)

pytestmark = [
    pytest.mark.big,
    pytest.mark.skipif(not shutil.which("micromamba") or platform.machine() != "x86_64", reason="needs micromamba"),
]

RHEL8 = BUILD / "rhel8"
GLIBC = RHEL8 / "x86_64-conda-linux-gnu/sysroot/lib64"
OLD = BUILD / "rhel8-build"
OLD_LOADER = f"-Wl,--dynamic-linker={GLIBC}/ld-linux-x86-64.so.2"
OLD_COMPILER = RHEL8 / "bin/x86_64-conda-linux-gnu-gcc"
ON_OLD_GLIBC = {"LD_LIBRARY_PATH": f"{OLD}/fake:{GLIBC}:{RHEL8}/lib"}
SUITES = ["gemm", "getrf", "host_threads", "staleness", "threads"]
ONE_GPU = "sm_90"


def create_environment(prefix, *packages, channels=()):
    sources = [f"--channel={channel}" for channel in (*channels, "conda-forge")]
    output("micromamba", "create", "--yes", *sources, "--prefix", prefix, *packages)


@pytest.fixture(scope="module")
def old_client():
    """Builds gpushim as RHEL 8 would, and a program that runs on its loader."""
    if not OLD_COMPILER.exists():
        create_environment(
            RHEL8, "gcc_impl_linux-64=8.5", "sysroot_linux-64=2.28", "openblas=*=*pthreads*", "cmocka", "xxhash"
        )
    settings = {
        "CMAKE_C_COMPILER": OLD_COMPILER,
        "CMAKE_PREFIX_PATH": RHEL8,
        "CMAKE_EXE_LINKER_FLAGS": OLD_LOADER,
        "CMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit": "ON",
        "GPUSHIM_CUDA_WHEELS_DIR": WHEELS,
        "GPUSHIM_GPU_ARCH": ONE_GPU,
    }
    output("cmake", "-S", ROOT, "-B", OLD, *(f"-D{name}={value}" for name, value in settings.items()))
    output("cmake", "--build", OLD, "--parallel", os.cpu_count())
    return build("client.c", OLD_LOADER, f"-L{RHEL8}/lib", *OPENBLAS, compiler=OLD_COMPILER)


def assert_runs_on_old_glibc(client, shim):
    result = run(client, LD_PRELOAD=shim, LD_DEBUG="libs", **FORCED, **ON_OLD_GLIBC)
    assert_same_numbers(result, run(client, preload=False, **ON_OLD_GLIBC))
    assert_offloaded(result, CLIENT_ROUTINES)
    loaded = [Path(path).resolve() for path in re.findall(r"calling init: (/.*)", result.stderr)]
    assert (GLIBC / "libc-2.28.so").resolve() in loaded
    assert [path for path in loaded if not path.is_relative_to(BUILD.resolve())] in ([], [shim])


class TestOnGlibc228:
    def test_a_program_is_offloaded(self, old_client):
        assert_runs_on_old_glibc(old_client, OLD / "libgpushim.so")

    def test_the_command_runs_it(self, old_client):
        command = [OLD / "gpushim", "run", "--mode", "gpu", old_client]
        assert re.search(r"^dgemm +2 ", run(*command, preload=False, report=False, **ON_OLD_GLIBC).stderr, re.MULTILINE)

    @pytest.mark.usefixtures("old_client")
    @pytest.mark.parametrize("suite", SUITES)
    def test_suite(self, suite):
        result = run(OLD / f"tests/test_{suite}", preload=False, report=False, timeout=600, **ON_OLD_GLIBC)
        assert "[  PASSED  ]" in result.stdout + result.stderr


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    output(ROOT / "cmake/build-wheel", folder, env=os.environ | {"CMAKE_ARGS": f"-DGPUSHIM_GPU_ARCH={ONE_GPU}"})
    [made] = folder.iterdir()
    return made


@pytest.fixture
def unpacked(wheel, tmp_path):
    zipfile.ZipFile(wheel).extractall(tmp_path)
    return tmp_path


class TestTheWheel:
    def test_auditwheel_finds_it_manylinux_2_28(self, wheel):
        assert wheel.name.endswith("-py3-none-manylinux_2_28_x86_64.whl")
        verdict = " ".join(output(BUILD / "manylinux/bin/auditwheel", "show", wheel).split())
        assert int(re.search(r'consistent with the following platform tag: "manylinux_2_(\d+)_', verdict)[1]) <= 28

    def test_it_bundles_no_library_and_looks_only_beside_itself(self, unpacked):
        assert [path.name for path in unpacked.rglob("*.so*")] == ["libgpushim.so"]
        listing = output("readelf", "-d", unpacked / "gpushim/lib/libgpushim.so", unpacked / "gpushim/bin/gpushim")
        folders = ":".join(re.findall(r"PATH.*\[(.*)\]", listing)).split(":")
        assert all(folder.startswith("$ORIGIN/") for folder in folders), folders

    def test_its_library_runs_on_glibc_2_28(self, unpacked, old_client):
        assert_runs_on_old_glibc(old_client, unpacked / "gpushim/lib/libgpushim.so")

    def test_pip_installs_it_and_numpy_is_offloaded(self, wheel, tmp_path):
        output(sys.executable, "-m", "pip", "install", "--no-index", "--target", tmp_path / "site", wheel)
        script = tmp_path / "product.py"
        script.write_text("import numpy; print((numpy.ones((99, 99)) @ numpy.ones((99, 99))).sum())")
        result = run(sys.executable, "-m", "gpushim", script, preload=False, PYTHONPATH=tmp_path / "site", **FORCED)
        assert result.numbers == [99**3]
        assert_offloaded(result, ["dgemm"])


def test_the_conda_package_works_in_an_environment_of_its_own(tmp_path):
    tools, channel, prefix = BUILD / "rattler", tmp_path / "channel", tmp_path / "environment"
    if not (tools / "bin/rattler-build").exists():
        create_environment(tools, "rattler-build", "patchelf")
    options = ["--channel", "conda-forge", "--output-dir", channel, "--variant", f"gpu_arch={ONE_GPU}"]
    path = f"{tools}/bin:{os.environ['PATH']}"
    run("rattler-build", "build", "--recipe", ROOT / "cmake/conda", *options, preload=False, timeout=1200, PATH=path)
    version = output(BUILD / "gpushim", "--version").split()[1]
    create_environment(prefix, f"gpushim={version}", "cuda-version=12.9", channels=[channel])

    client = build("client.c", *OPENBLAS)
    command = [prefix / "bin/gpushim", "run", "--mode", "gpu", client]
    assert re.search(r"^dgemm +2 ", run(*command, preload=False, report=False, **FAKE).stderr, re.MULTILINE)
    # With a driver and nothing else, cuBLAS is the environment's.
    (tmp_path / "libcuda.so.1").symlink_to(BUILD / "fake/libcuda.so.1")
    settings = {"LD_LIBRARY_PATH": tmp_path, "FAKE_GPU_DRIVER": 12000, "LD_DEBUG": "libs"}
    log = run(client, LD_PRELOAD=prefix / "lib/libgpushim.so", **FORCED, **settings).stderr
    assert Path(re.search(r"calling init: (.*libcublas\.so.*)", log)[1]).resolve().is_relative_to(prefix)
