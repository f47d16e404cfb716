"""compute-sanitizer on our own kernels, all of which tests/routines/test_kernels.c launches.

initcheck is left out: it would not see what the unchecked kernels of cuBLAS and cuSOLVER have written.
"""

import os
import re
import shutil

import pytest
from harness import BUILD, ROOT, WHEELS, run

KERNELS = re.findall(r"X\(GS_\w+, (\w+)\)", (ROOT / "src/device/kernel_abi.h").read_text())
NO_ERRORS = "ERROR SUMMARY: 0 errors"


def sanitizer():
    cache = (BUILD / "CMakeCache.txt").read_text()
    folders = [*os.get_exec_path(), *re.findall(r"^CUDAToolkit_BIN_DIR:PATH=(.*)", cache, re.MULTILINE), WHEELS / "lib"]
    found = shutil.which("compute-sanitizer", path=os.pathsep.join(map(str, folders)))
    assert found, "compute-sanitizer is neither on PATH nor in the CUDA toolkit of this build"
    return found


def test_the_filter_names_every_kernel():
    sources = "".join(path.read_text() for path in (ROOT / "src/device").glob("*.cu*"))
    assert KERNELS
    assert sorted(re.findall(r"__global__ void(?:\s+__launch_bounds__\(.*?\))?\s+(\w+)", sources)) == sorted(KERNELS)
    assert sources.count('extern "C" __global__') == len(KERNELS)  # the filter takes mangled names


@pytest.mark.real_gpu
@pytest.mark.parametrize(
    ("tool", "options", "arguments", "verdict"),
    [
        # NVIDIA's libraries probe the driver with calls that fail. One of ours that failed would change a route.
        pytest.param("memcheck", ["--report-api-errors=no", "--padding=256"], [], NO_ERRORS, id="memcheck"),
        pytest.param("racecheck", [], ["brief"], "RACECHECK SUMMARY: 0 hazards", id="racecheck"),
        pytest.param("synccheck", [], ["brief"], NO_ERRORS, id="synccheck"),
    ],
)
def test_our_kernels_are_clean(tool, options, arguments, verdict):
    only_ours = [f"--kernel-name=kne={name}" for name in KERNELS]
    # The driver may fork a helper, which is nothing to wait for.
    command = [sanitizer(), f"--tool={tool}", "--target-processes=application-only", *options, *only_ours]
    program = [BUILD / "tests/test_kernels", *arguments]
    # Its findings go to stdout, which the harness does not show for a wrong status.
    result = run(*command, "--error-exitcode=9", "--log-file=/dev/stderr", *program, preload=False, report=False)
    assert verdict in result.stderr
    assert "[  PASSED  ]" in result.stdout + result.stderr
