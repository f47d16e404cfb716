"""Usage: python -m gpushim SCRIPT [ARGUMENT...]
       python -m gpushim -m MODULE [ARGUMENT...]

Starts this Python again with gpushim preloaded. Any other arguments of Python's own work too.
GPUSHIM_REPORT=stderr shows what ran where, and 'gpushim doctor' checks the machine."""

import os
import subprocess
import sys

from . import _library


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments or arguments[0] in ("-h", "--help"):
        print(__doc__, file=sys.stdout if arguments else sys.stderr)
        sys.exit(0 if arguments else 2)
    try:
        _library.preload_in_children()
    except OSError as error:
        sys.exit(f"gpushim: {error}")
    flags = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]  # as multiprocessing does
    flags += ["-u"] if getattr(sys.stdout, "write_through", False) else []
    os.execv(sys.executable, [sys.executable, *flags, *arguments])


if __name__ == "__main__":
    main()
