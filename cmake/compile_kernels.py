"""Does the work of `nvcc -fatbin` with NVRTC and nvFatbin, since CUDA 12's wheels have no nvcc."""

import argparse
import ctypes
import os
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from functools import partial
from pathlib import Path

# NVRTC has no C library. This is what the kernels use of it.
HEADERS = {
    "float.h": "#define FLT_EPSILON 0x1p-23f\n#define DBL_EPSILON 0x1p-52\n",
    "math.h": "#define INFINITY __int_as_float(0x7f800000)\n#define __builtin_fabs fabs\n#define __builtin_sqrt sqrt\n",
    "stdint.h": "typedef int int32_t; typedef unsigned uint32_t; typedef long int64_t; typedef unsigned long uint64_t;",
    "string.h": "",
}


def strings(words: list[str]) -> "ctypes.Array[c_char_p]":
    return (c_char_p * len(words))(*map(os.fsencode, words))


def call(library: ctypes.CDLL, function: str, *arguments: object) -> None:
    if status := library[function](*arguments):
        sys.exit(f"{function} failed with status {status}")


def read(library: ctypes.CDLL, getter: str, handle: c_void_p, sizer: str = "") -> bytes:
    size = c_size_t()
    call(library, sizer or f"{getter}Size", handle, byref(size))
    buffer = ctypes.create_string_buffer(size.value)
    call(library, getter, handle, buffer)
    return buffer.raw


def load_nvrtc(libraries: Path) -> ctypes.CDLL:
    for builtins in libraries.glob("libnvrtc-builtins.so.*"):  # which NVRTC opens by its bare name
        ctypes.CDLL(str(builtins))
    return ctypes.CDLL(str(libraries / "libnvrtc.so.12"))


def supported_architectures(nvrtc: ctypes.CDLL) -> list[int]:
    count = c_int()
    call(nvrtc, "nvrtcGetNumSupportedArchs", byref(count))
    numbers = (c_int * count.value)()
    call(nvrtc, "nvrtcGetSupportedArchs", numbers)
    return list(numbers)


def targets_of(arch: str, supported: list[int]) -> list[str]:
    """As nvcc reads -arch: sm_ is a binary, and compute_ is PTX for later GPUs."""
    majors = [number for number in supported if number % 10 == 0]
    choices = {f"sm_{number}": [f"sm_{number}", f"compute_{number}"] for number in supported}
    for name, numbers in ("all", supported), ("all-major", majors):
        choices[name] = [*(f"sm_{number}" for number in numbers), f"compute_{max(majors)}"]
    if arch not in choices:
        sys.exit(f"With no CUDA toolkit, GPUSHIM_GPU_ARCH cannot be {arch}. It is one of: {', '.join(choices)}")
    return choices[arch]


def compile_for(options: argparse.Namespace, target: str) -> bytes:
    nvrtc, program = load_nvrtc(options.libraries), c_void_p()
    headers = len(HEADERS), strings(list(HEADERS.values())), strings(list(HEADERS))
    source = options.source.read_bytes(), bytes(options.source)
    call(nvrtc, "nvrtcCreateProgram", byref(program), *source, *headers)
    flags = [f"-arch={target}", f"-I{options.I}", "--pre-include=math.h", "--no-cache"]  # a cache starts the driver
    failed = nvrtc.nvrtcCompileProgram(program, len(flags), strings(flags))
    log = read(nvrtc, "nvrtcGetProgramLog", program).rstrip(b"\0").decode()
    log = re.sub(r"nvrtc: warning: Architectures prior to .*\n?", "", log)  # no option silences it
    if failed or (log and options.Werror):
        sys.exit(f"{log}\nCould not compile {options.source} for {target}")
    print(log, end="", file=sys.stderr)
    return read(nvrtc, "nvrtcGetCUBIN" if target.startswith("sm_") else "nvrtcGetPTX", program)


def pack(libraries: Path, images: dict[str, bytes]) -> bytes:
    library, fatbin = ctypes.CDLL(str(libraries / "libnvfatbin.so.12")), c_void_p()
    flags = ["-64", "-host=linux", "-compress-mode=speed"]  # the other modes need a driver of CUDA 12.4
    call(library, "nvFatbinCreate", byref(fatbin), strings(flags), c_size_t(len(flags)))
    for target, image in images.items():
        kind, number = target.split("_")
        entry = fatbin, image, c_size_t(len(image)), number.encode(), None
        if kind == "sm":
            call(library, "nvFatbinAddCubin", *entry)
        else:
            call(library, "nvFatbinAddPTX", *entry, b"")
    return read(library, "nvFatbinGet", fatbin, sizer="nvFatbinSize")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--libraries", type=Path, required=True, help="the folder of NVRTC and nvFatbin")
    parser.add_argument("-arch", default="sm_52")
    parser.add_argument("-Werror")
    parser.add_argument("-I", required=True)
    parser.add_argument("-o", type=Path, required=True)
    parser.add_argument("source", type=Path)
    options = parser.parse_args()
    targets = targets_of(options.arch, supported_architectures(load_nvrtc(options.libraries)))
    with ProcessPoolExecutor(min(len(targets), len(os.sched_getaffinity(0)))) as pool:
        images = dict(zip(targets, pool.map(partial(compile_for, options), targets)))
    options.o.write_bytes(pack(options.libraries, images))


if __name__ == "__main__":
    main()
