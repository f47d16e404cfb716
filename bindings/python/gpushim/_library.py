"""Finds libgpushim.so and NVIDIA's wheels, and puts the library under this process or the next."""

import ctypes
import functools
import os
import sys
from pathlib import Path

PREFIX = Path(__file__).resolve().parent
LIBRARY = PREFIX / "lib/libgpushim.so"


def _prepend(variable: str, entry: object) -> None:
    entries = [other for other in os.environ.get(variable, "").split(":") if other not in ("", str(entry))]
    os.environ[variable] = ":".join([str(entry), *entries])


def name_cuda_wheels() -> None:
    """The library's run path covers those of its own site-packages, but Python may see others."""
    folders = [
        str(folder.resolve())
        for entry in sys.path
        if Path(entry).resolve() != PREFIX.parent
        for wheel in ("cu13", "cublas", "cusolver")
        if (folder := Path(entry, "nvidia", wheel, "lib")).is_dir()
    ]
    if folders:
        os.environ.setdefault("GPUSHIM_CUDA_LIBRARIES", ":".join(folders))


def preload_in_children() -> None:
    name_cuda_wheels()
    if ":" in str(LIBRARY):
        raise OSError(f"the loader cannot preload {LIBRARY}. Install gpushim under a path with no colon")
    if " " in str(LIBRARY):  # which separates entries in LD_PRELOAD, but not in LD_LIBRARY_PATH
        _prepend("LD_LIBRARY_PATH", LIBRARY.parent)
        _prepend("LD_PRELOAD", LIBRARY.name)
    else:
        _prepend("LD_PRELOAD", LIBRARY)


def is_loaded() -> bool:
    return hasattr(ctypes.CDLL(None), "gpushim_version")


def load() -> None:
    preload_in_children()
    ctypes.CDLL(str(LIBRARY), ctypes.RTLD_GLOBAL)


@functools.cache
def functions() -> ctypes.CDLL:
    """Those of the copy that serves this process, which a preload may have brought."""
    if not is_loaded():
        raise RuntimeError("gpushim is off: call gpushim.install() first, or start Python with 'python -m gpushim'")
    scope = ctypes.CDLL(None)
    scope.gpushim_report.restype = ctypes.c_void_p
    scope.free.argtypes = [ctypes.c_void_p]
    return scope
