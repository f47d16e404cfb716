"""multiprocessing with fork, before and after the first offload, then sixteen threads."""

import ctypes
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np


def is_exact(n):
    a = np.arange(n * n).reshape(n, n) % 5.0
    return bool(((a @ np.full((n, n), 2.0))[:, -1] == 2 * a.sum(axis=1)).all())


def child():
    ctypes.CDLL(None).exit(0 if is_exact(300) else 1)  # multiprocessing's own way out skips the report


def fork_two():
    children = [multiprocessing.get_context("fork").Process(target=child) for _ in range(2)]
    for process in children:
        process.start()
    for process in children:
        process.join()
        assert process.exitcode == 0


fork_two()
assert is_exact(300)
fork_two()
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert all(pool.map(is_exact, [300] * 4))
with ThreadPoolExecutor(16) as threads:
    assert all(threads.map(is_exact, [600, 8, 8] * 16))
