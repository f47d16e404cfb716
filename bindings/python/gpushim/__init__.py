"""Moves NumPy's and SciPy's large BLAS and LAPACK calls to an NVIDIA GPU.

Call install() before NumPy is imported, or start the program with `python -m gpushim`.
"""

from __future__ import annotations

import ctypes
import json
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from . import _library

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = ["install", "options", "release_memory", "report", "table", "unchanged"]


def install() -> None:
    """Switches gpushim on, in this process and in those that it starts from now on.

    NumPy binds to its BLAS as it is imported. If that has happened, this warns that NumPy stays on the CPU.
    """
    if _library.is_loaded():
        return
    if "numpy" in sys.modules:
        warnings.warn(
            "NumPy is already loaded, so its calls stay on the CPU. Restart Python or the notebook's kernel, and call "
            "gpushim.install() before importing anything that uses NumPy. Or start Python with 'python -m gpushim', "
            "and Jupyter with 'python -m gpushim -m jupyter lab'.",
            RuntimeWarning,
            stacklevel=2,
        )
    _library.load()


def _report_text(as_json: bool) -> str:
    text = _library.functions().gpushim_report(as_json)
    if not text:
        raise MemoryError
    try:
        return ctypes.string_at(text).decode()
    finally:
        _library.functions().free(text)


def report() -> dict[str, Any]:
    """Where this process's calls have run so far, and why, with the keys of the JSON report."""
    figures: dict[str, Any] = json.loads(_report_text(as_json=True))
    return figures


def table() -> str:
    """The same figures, for printing."""
    return _report_text(as_json=False)


def _as_text(value: object) -> str:
    return "" if value is None else ("on" if value else "off") if isinstance(value, bool) else str(value)


def _set_option(variable: str, text: str) -> bool:
    return bool(_library.functions().gpushim_set_option(os.fsencode(variable), os.fsencode(text)) == 0)


def _set_variable(variable: str, text: str | None) -> None:
    if text is None:
        os.environ.pop(variable, None)
    else:
        os.environ[variable] = text


def _restore_option(variable: str, text: str | None) -> None:
    if not _set_option(variable, text or ""):
        _set_option(variable, "")


@contextmanager
def options(**values: str | float | os.PathLike[str] | None) -> Iterator[None]:
    """Sets GPUSHIM_ variables inside a block, as in `with options(mode="gpu", memory="8G")`. None is the default.

    They hold for the whole process, and for those that are started inside the block. So blocks must nest, even
    across threads, and no thread may be in a BLAS call as one begins or ends.
    """
    texts = {"GPUSHIM_" + name.upper().removeprefix("GPUSHIM_"): _as_text(value) for name, value in values.items()}
    table()  # makes the library read the environment, which it does once, before that changes
    before = {variable: os.environ.get(variable) for variable in texts}
    with ExitStack() as undo:
        for variable, text in texts.items():
            undo.callback(_set_variable, variable, before[variable])
            _set_variable(variable, text)
        for variable, text in texts.items():  # only now, since this may start CUDA, which reads the environment
            if not _set_option(variable, text):
                raise ValueError(f"gpushim refuses {variable}={text!r}; its warning says what it accepts")
            undo.callback(_restore_option, variable, before[variable])
        yield


@contextmanager
def unchanged(array: NDArray[Any]) -> Iterator[None]:
    """Promises that a contiguous array does not change inside the block, so that it is sent to the GPU only once.

    Nothing checks that. Any write to it meanwhile, as by SciPy's overwrite_a, gives wrong results.
    """
    library = _library.functions()
    if not array.flags.forc or array.nbytes == 0:
        raise ValueError("only a contiguous array that has elements can be promised; for a slice, promise its base")
    start = ctypes.c_void_p(array.ctypes.data)
    if library.gpushim_promise_unchanged(start, ctypes.c_size_t(array.nbytes)) != 0:
        raise RuntimeError("gpushim keeps at most 256 promises at once")
    try:
        yield
    finally:
        library.gpushim_end_promise(start)


def release_memory() -> None:
    """Frees the GPU memory that holds matrices, for PyTorch or another process. Later calls allocate it again."""
    if _library.functions().gpushim_release_memory() != 0:
        raise RuntimeError("the GPU did not give its memory back in time")
