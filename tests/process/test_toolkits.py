"""The oldest and the newest CUDA 12, which tests/run --all puts in build/cuda, beside the toolkit of build/."""

import os
import re
from pathlib import Path

import pytest
from harness import BUILD, LIBRARIES, ROOT, build, cuda_headers, output, run

CUDA = BUILD / "cuda"
RELEASES = ["12.0", "12.9"]
SUITES = ["gemm", "getrf", "product_batches"]
USUAL = Path("/usr/local/cuda")

needs_cuda_12 = pytest.mark.skipif(not (CUDA / "complete").exists(), reason="CUDA 12 needs micromamba")


def nvcc_of(tree):
    return re.search(r"NVCC_EXECUTABLE:FILEPATH=(.*)", (tree / "CMakeCache.txt").read_text())[1]


def headers_of(tree):
    return [f"-I{ROOT}", *cuda_headers(tree)]


def driver_functions(tree):
    """The names as that toolkit's header spells them, which are those that its driver exports."""
    source = '#include "src/device/api.h"\n#define NAME(name) name\nGS_DRIVER_FUNCTIONS(NAME)'
    text = output("cc", "-E", "-P", *headers_of(tree), "-", input=source)
    return text.splitlines()[-1].split()


def assert_loads_from(expected, tree, built_in, empty_folder):
    """Runs the loading code of `tree` where the loader knows no library of NVIDIA's but the fake driver."""
    program = build(
        "load_cuda.c",
        ROOT / "src/device/api.c",
        ROOT / "src/runtime/parse.c",
        *headers_of(tree),
        f'-DGS_CUDA_LIBRARY_DIR="{built_in}"',
    )
    if list(LIBRARIES.glob("libcublas.so.*")):
        pytest.skip("the loader always finds the distribution's cuBLAS")
    (empty_folder / "libcuda.so.1").symlink_to(BUILD / "fake/libcuda.so.1")
    interpreter = re.search(r"interpreter: (.*)\]", output("readelf", "-l", program))[1]
    major = int(next(expected.glob("libcublas.so.??")).suffix[1:])
    settings = {"LD_LIBRARY_PATH": empty_folder, "FAKE_GPU_DRIVER": 1000 * major}
    result = run(interpreter, "--inhibit-cache", program, preload=False, **settings)
    _, *libraries = result.stdout.splitlines()
    assert [Path(library).parent for library in libraries] == [expected, expected], result.stderr
    assert not re.findall(r"undefined symbol: (?!cusolverDnXgeev)\w+", result.stderr)  # which came with CUDA 12.6


@pytest.fixture(scope="module", params=[*RELEASES, "own"])
def tree(request):
    if request.param == "own":
        return BUILD
    tree = CUDA / f"build-{request.param}"
    output("cmake", "-S", ROOT, "-B", tree, "-DGPUSHIM_WERROR=ON", f"-DCUDAToolkit_ROOT={CUDA / request.param}")
    # CUDA 12.0 refuses any later GCC.
    output(
        "cmake", "--build", tree, "--parallel", os.cpu_count(), env=os.environ | {"NVCC_PREPEND_FLAGS": "-ccbin g++-12"}
    )
    assert f"release {request.param}" in output(nvcc_of(tree), "--version")
    return tree


@pytest.fixture(params=[*RELEASES, "own"])
def libraries(request):
    """The folder of a toolkit's real libraries. A build must work with those of any."""
    if request.param == "own":
        return Path((BUILD / "bench/nvblas_path").read_text()).parent
    return CUDA / request.param / "targets/x86_64-linux/lib"


@pytest.mark.skipif(not list(USUAL.glob("lib64/libcusolver.so.*")), reason=f"needs a toolkit in {USUAL}")
def test_a_build_from_another_machine_finds_the_toolkit_in_the_usual_place(tmp_path):
    assert_loads_from(USUAL / "lib64", BUILD, "/nonexistent", tmp_path)


@pytest.mark.big
@needs_cuda_12
class TestEachToolkit:
    @pytest.mark.parametrize("tree", RELEASES, indirect=True)
    def test_suites_pass_on_the_fake(self, tree):
        environment = os.environ | {"LD_LIBRARY_PATH": str(tree / "fake"), "GPUSHIM_PROFILE": "off"}
        for suite in SUITES:
            output(tree / f"tests/test_{suite}", env=environment)

    def test_the_kernels_cover_every_gpu_and_later_ones(self, tree):
        if (tree / "gpushim-cuda").exists():
            pytest.skip("built with no toolkit, which test_no_toolkit.py covers")
        supported = {int(number) for number in re.findall(r"\d+", output(nvcc_of(tree), "--list-gpu-code"))}
        listing = output(CUDA / RELEASES[-1] / "bin/cuobjdump", "--list-elf", "--list-ptx", tree / "kernels.fatbin")
        assert {int(number) for number in re.findall(r"sm_(\d+)\.cubin", listing)} == supported
        assert int(re.search(r"sm_(\d+)\.ptx", listing)[1]) // 10 == max(supported) // 10

    def test_the_real_cublas_and_cusolver_have_every_function(self, tree, libraries, tmp_path):
        assert_loads_from(libraries, tree, libraries, tmp_path)

    def test_it_asks_the_driver_for_the_same_versions_as_any_other_build(self, tree):
        assert "cuMemAlloc_v2" in driver_functions(tree)
        assert driver_functions(tree) == driver_functions(BUILD)
