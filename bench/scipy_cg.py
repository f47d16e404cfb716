"""Times 500 steps of SciPy's conjugate gradients on a dense matrix, and checks them. Usage: scipy_cg.py N

Prints "cg N MILLISECONDS".
"""

import sys
import time

import numpy as np
from scipy.sparse.linalg import cg


def main() -> None:
    n = int(sys.argv[1])
    random = np.random.default_rng(1)
    _ = np.ones((1500, 1500)) @ np.ones((1500, 1500))  # large enough to start a GPU that waits to be started
    # Positive definite, and conditioned so that the steps converge without reaching an exact zero.
    u = random.standard_normal(n) / np.sqrt(n)
    a = np.multiply.outer(u, u)
    a[np.diag_indices(n)] += np.linspace(1, 1000, n)
    b = random.standard_normal(n)
    start = time.perf_counter()
    x, steps = cg(a, b, rtol=0, maxiter=500)
    seconds = time.perf_counter() - start
    assert steps == 500
    np.testing.assert_allclose(np.einsum("ij,j", a, x), b, rtol=0, atol=1e-8)
    print("cg", n, 1e3 * seconds)


if __name__ == "__main__":
    main()
