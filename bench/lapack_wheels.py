"""Times NumPy's and SciPy's decompositions, and checks them. Usage: lapack_wheels.py median|baseline WORK:N...

Prints "WORK N MILLISECONDS" for each, as bench_lapack does. N may be ROWSxCOLUMNS. A work that has an answer to compare
between runs also prints "answer WORK NUMBER...".
"""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

Array = NDArray[np.float64]
Random = np.random.Generator
WARM_UP_SIZE = 256
TIMED_CALLS = 3
SECONDS_OF_A_LONG_CALL = 0.5  # as in common.h


def times(a: Array, x: Array) -> Array:
    """By NumPy's own loops, so that the check makes no BLAS call."""
    product: Array = np.einsum("ij,j", a, x)
    return product


def general(a: Array) -> Array:
    return a


def symmetric(a: Array) -> Array:
    return a + a.T


def definite(a: Array) -> Array:
    """The eigenvalues of a + a.T lie within about sqrt(8 n) of zero."""
    shifted: Array = a + a.T + 4 * len(a) ** 0.5 * np.eye(len(a))
    return shifted


def positive(a: Array) -> Array:
    """The eigenvalues of a lie within about sqrt(n) of zero, so these have positive real parts."""
    shifted: Array = a + 1.5 * len(a) ** 0.5 * np.eye(len(a))
    return shifted


def vector(random: Random, n: int) -> Array:
    return random.standard_normal(n)


def square(random: Random, n: int) -> Array:
    return random.standard_normal((n, n))


def probe(n: int) -> Array:
    return vector(np.random.default_rng(2), n)


class Work(NamedTuple):
    matrix: Callable[[Array], Array]  # from a random one
    run: Callable[[Array, Array], Any]
    # From the two operands and the result: two vectors that must be equal.
    sides: Callable[[Array, Array, Any], tuple[Array, Array]]
    second: Callable[[Random, int], Array] = vector  # the other operand, from the number of rows
    answer: Callable[[Any], Array] | None = None  # numbers from the result, on which every route must agree
    tolerance: float = 1e-11  # of the difference between the sides, for each row


def eigen_sides(a: Array, x: Array, result: Any) -> tuple[Array, Array]:
    values, vectors = result
    return times(vectors, values * times(vectors.T, x)), times(a, x)


def svd_sides(a: Array, x: Array, result: Any) -> tuple[Array, Array]:
    u, values, vt = result
    return times(u, values * times(vt, x)), times(a, x)


def singular_value_sides(a: Array, _: Array, values: Any) -> tuple[Array, Array]:
    """The Frobenius norm. The values themselves are the answer that is compared."""
    return np.sqrt(np.sum(values**2)), np.sqrt(np.sum(a**2))


def cholesky_sides(a: Array, x: Array, lower: Any) -> tuple[Array, Array]:
    return times(lower, times(lower.T, x)), times(a, x)


def inverse_sides(a: Array, x: Array, inverse: Any) -> tuple[Array, Array]:
    return times(a, times(inverse, x)), x


def row_means(a: Array) -> Array:
    means: Array = a.mean(axis=1)
    return means


def solution_sides(a: Array, b: Array, solution: Any) -> tuple[Array, Array]:
    return times(a, row_means(solution)), row_means(b)


def pair_sides(a: Array, b: Array, result: Any) -> tuple[Array, Array]:
    """A V = B V D, and V' B V = I."""
    values, vectors = result
    x = probe(len(values))
    left = [times(a, times(vectors, x)), times(vectors.T, times(b, times(vectors, x)))]
    return np.concatenate(left), np.concatenate([times(b, times(vectors, values * x)), x])


def pivoted_sides(a: Array, x: Array, result: Any) -> tuple[Array, Array]:
    q, r, pivots = result
    return times(q, times(r, x[pivots])), times(a, x)


def normal_sides(a: Array, b: Array, result: Any) -> tuple[Array, Array]:
    return times(a.T, times(a, result[0])), times(a.T, b)


def schur_sides(a: Array, x: Array, result: Any) -> tuple[Array, Array]:
    t, z = result
    return times(z, times(np.triu(t, -1), times(z.T, x))), times(a, x)


def left_and_right_sides(a: Array, x: Array, result: Any) -> tuple[Array, Array]:
    values, left, right = result
    left = left.conj()
    products = [times(a, times(right, x)), times(a.T, times(left, x))]
    return np.concatenate(products), np.concatenate([times(right, values * x), times(left, values * x)])


def lyapunov_sides(a: Array, q: Array, solution: Any) -> tuple[Array, Array]:
    x = probe(len(a))
    return times(a, times(solution, x)) + times(solution, times(a.T, x)), times(q, x)


WORKS = {
    "np.linalg.eigh": Work(symmetric, lambda a, _: np.linalg.eigh(a), eigen_sides),
    "np.linalg.svd": Work(general, lambda a, _: np.linalg.svd(a), svd_sides),
    "np.linalg.solve": Work(general, np.linalg.solve, lambda a, x, result: (times(a, result), x)),
    "np.linalg.solve-matrix": Work(general, np.linalg.solve, solution_sides, square),
    "np.linalg.inv": Work(general, lambda a, _: np.linalg.inv(a), inverse_sides),
    "np.linalg.cholesky": Work(definite, lambda a, _: np.linalg.cholesky(a), cholesky_sides),
    "eigh": Work(symmetric, lambda a, _: scipy.linalg.eigh(a), eigen_sides, answer=lambda result: result[0]),
    "svd-float32": Work(lambda a: a.astype(np.float32), lambda a, _: scipy.linalg.svd(a), svd_sides, tolerance=1e-5),
    "svdvals": Work(general, lambda a, _: scipy.linalg.svdvals(a), singular_value_sides, answer=lambda values: values),
    "eigh-pair": Work(
        symmetric,
        lambda a, b: scipy.linalg.eigh(a, b, subset_by_index=(0, len(a) // 10 - 1)),
        pair_sides,
        lambda random, n: definite(square(random, n)),
        answer=lambda result: result[0],
    ),
    "solve-symmetric": Work(
        symmetric,
        scipy.linalg.solve,
        solution_sides,
        lambda random, n: random.standard_normal((n, n // 4)),
        answer=row_means,
    ),
    "inv-symmetric": Work(symmetric, lambda a, _: scipy.linalg.inv(a), inverse_sides, answer=row_means),
    "qr-pivoted": Work(
        general,
        lambda a, _: scipy.linalg.qr(a, pivoting=True),
        pivoted_sides,
        answer=lambda result: np.abs(result[1].diagonal()),
    ),
    "lstsq-gelsy": Work(
        general,
        lambda a, b: scipy.linalg.lstsq(a, b, lapack_driver="gelsy"),
        normal_sides,
        answer=lambda result: result[0],
    ),
    "schur": Work(
        general, lambda a, _: scipy.linalg.schur(a), schur_sides, answer=lambda result: np.sort(result[0].diagonal())
    ),
    "sqrtm": Work(
        positive,
        lambda a, _: scipy.linalg.sqrtm(a),
        lambda a, x, root: (times(root, times(root, x)), times(a, x)),
        answer=row_means,
    ),
    "eig-left": Work(
        general,
        lambda a, _: scipy.linalg.eig(a, left=True),
        left_and_right_sides,
        answer=lambda result: np.sort(np.abs(result[0])),
    ),
    "lyapunov": Work(
        lambda a: -positive(a),
        scipy.linalg.solve_continuous_lyapunov,
        lyapunov_sides,
        lambda random, n: -definite(square(random, n)),
        answer=row_means,
    ),
}


def checked_calls(work: Work, shape: list[int]) -> Iterator[tuple[float, Array | None]]:
    """The seconds and the answer of one call after another."""
    random = np.random.default_rng(1)
    rows, columns = shape[0], shape[-1]
    a, x = work.matrix(random.standard_normal((rows, columns))), work.second(random, rows)
    while True:
        start = time.perf_counter()
        result = work.run(a, x)
        seconds = time.perf_counter() - start
        np.testing.assert_allclose(*work.sides(a, x, result), rtol=0, atol=work.tolerance * rows, equal_nan=False)
        answer = work.answer(result) if work.answer else None
        del result
        yield seconds, answer


def measure(work: Work, shape: list[int], mode: str) -> tuple[float, Array | None]:
    calls = checked_calls(work, shape)
    if mode == "baseline":
        next(checked_calls(work, [min(n, WARM_UP_SIZE) for n in shape]))
    first = next(calls)
    if mode == "baseline" and first[0] >= SECONDS_OF_A_LONG_CALL:
        return first
    timed = [next(calls) for _ in range(TIMED_CALLS)]
    return statistics.median(seconds for seconds, _ in timed), timed[-1][1]


def main() -> None:
    for case in sys.argv[2:]:
        name, size = case.split(":")
        seconds, answer = measure(WORKS[name], [int(n) for n in size.split("x")], sys.argv[1])
        print(name, size, 1e3 * seconds, flush=True)
        if answer is not None:
            print("answer", name, *answer, flush=True)


if __name__ == "__main__":
    main()
