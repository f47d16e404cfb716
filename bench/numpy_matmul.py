"""Times a @ b with a fresh result each time, and checks it. Usage: numpy_matmul.py numpy|cupy N

Prints the median in milliseconds.
"""

import statistics
import sys
import time

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]


def with_numpy(a: Matrix, b: Matrix) -> Matrix:
    return a @ b


def with_cupy(a: Matrix, b: Matrix) -> Matrix:
    import cupy

    result: Matrix = cupy.asnumpy(cupy.asarray(a) @ cupy.asarray(b))
    return result


def main() -> None:
    multiply = {"numpy": with_numpy, "cupy": with_cupy}[sys.argv[1]]
    n = int(sys.argv[2])
    random = np.random.default_rng(1)
    a, b, probe = random.standard_normal((n, n)), random.standard_normal((n, n)), random.standard_normal(n)
    expected = np.einsum("ij,j", a, np.einsum("ij,j", b, probe))
    seconds = []
    for _ in range(10):
        start = time.perf_counter()
        c = multiply(a, b)
        seconds.append(time.perf_counter() - start)
        np.testing.assert_allclose(np.einsum("ij,j", c, probe), expected, rtol=0, atol=1e-12 * n)
        del c
    print(1e3 * statistics.median(seconds[1:]))


if __name__ == "__main__":
    main()
