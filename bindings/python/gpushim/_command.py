"""The `gpushim` command, which is a program inside the package."""

import ctypes
import os
import signal
import sys
from pathlib import Path

from . import _library


def lend_numpys_openblas() -> None:
    """To the commands that make calls of their own, on a machine that has no other."""
    try:
        ctypes.CDLL("libopenblas.so.0")
    except OSError:
        for entry in sys.path:
            for library in Path(entry, "numpy.libs").glob("libscipy_openblas64_*"):
                os.environ.setdefault("GPUSHIM_CPU_BLAS", str(library))


def main() -> None:
    _library.name_cuda_wheels()
    if sys.argv[1:2] in (["doctor"], ["tune"]):
        lend_numpys_openblas()
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(_library.PREFIX / "bin/gpushim", ["gpushim", *sys.argv[1:]])
