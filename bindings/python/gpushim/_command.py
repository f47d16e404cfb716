"""The `gpushim` command, which is a program inside the package."""

import os
import signal
import sys

from . import _library


def main() -> None:
    _library.name_cuda_wheels()
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(_library.PREFIX / "bin/gpushim", ["gpushim", *sys.argv[1:]])
