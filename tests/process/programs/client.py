"""An ordinary NumPy and SciPy user. Prints numbers that depend on every result."""

import sys

import numpy as np

n = 120
random = np.random.RandomState(1)
for kind in (np.float64, np.complex128):
    a, b = random.standard_normal((2, n, n)).astype(kind)
    if kind is np.complex128:
        a += 1j * b.T
    results = [a @ b, a.T @ b[:, ::2], a @ a.T, a @ b[0], np.asfortranarray(a) @ b, np.linalg.det(a / 8)]
    if "scipy" in sys.argv:
        import scipy.linalg

        gemm = scipy.linalg.get_blas_funcs("gemm", [a])
        getrf, getri = scipy.linalg.get_lapack_funcs(["getrf", "getri"], [a])
        results += [gemm(2, a, b), getri(*getrf(a)[:2])[0], scipy.linalg.lu_solve(scipy.linalg.lu_factor(a), b)]
    print(*(np.abs(result + 1).sum() for result in results))
whole = random.randint(-3, 4, (n, n)).astype(np.float32)
print((whole @ whole).sum(), np.abs((1j * whole) @ whole).sum())
