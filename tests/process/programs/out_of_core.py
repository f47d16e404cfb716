"""Factorisations of 2 MB through NumPy's wheel, which has 64-bit integers, and SciPy's, which has 32."""

import numpy as np
import scipy.linalg

N = 500
random = np.random.default_rng(1)
a = random.standard_normal((N, N))
definite = a @ a.T + N * np.eye(N)
late_zero_pivot = a.copy()
late_zero_pivot[400:, :401] = 0
indefinite = definite.copy()
indefinite[400, 400] = 1e-6

print(*np.linalg.slogdet(a), *np.linalg.solve(a, a[:, :2].sum(axis=1) + 1), *np.linalg.inv(a)[7])
print(*np.linalg.cholesky(definite)[-1], *abs(np.linalg.qr(a)[0][-1]))
print(*scipy.linalg.lu_factor(a)[1], *scipy.linalg.lapack.dgetri(*scipy.linalg.lu_factor(a))[0][7])
print(scipy.linalg.lapack.dgetrf(late_zero_pivot)[2], scipy.linalg.lapack.dpotrf(indefinite)[1])
for routine, matrix in ((np.linalg.inv, late_zero_pivot), (np.linalg.cholesky, indefinite)):
    try:
        routine(matrix)
    except np.linalg.LinAlgError:
        print(1)
