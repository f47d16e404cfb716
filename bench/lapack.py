"""The parts of bench/run that measure LAPACK, from C and through NumPy's wheel."""

import importlib.util
import sys

from measuring import BUILD, ROOT, UNCACHED, Case, Times, announce, arguments, run, run_offloaded
from publishing import Row, Section, at_least, at_most, measure_at_least, number
from timing import BLAS, LAPACK, WHEELS, Timer

# What each case is called, and the least speed-up over OpenBLAS on all cores.
Targets = dict[Case, tuple[str, float | None]]
Sweeps = dict[str, tuple[str, list[int]]]  # for each work of a plot: its label and sizes

INVERSE = "dgetrf+dgetri"  # which bench_calls times
SIZES = [128, 256, 512, 1024, 2048, 4096, 8192]

FACTORISATIONS: Targets = {
    ("dpotrf-lower", 8192): ("Cholesky: dpotrf, lower, n = 8192", 12),
    ("dpotrf-upper", 8192): ("Cholesky: dpotrf, upper, n = 8192", 12),
    ("dgetrf", 8192): ("LU: dgetrf, n = 8192", None),
    (INVERSE, 2144): ("Inverse: dgetrf and dgetri, n = 2144", 5),
    (INVERSE, 8192): ("Inverse: dgetrf and dgetri, n = 8192", 20),
    ("dgecon", 8192): ("Condition number: dgecon, n = 8192", 10),
    ("dgeqrf", 4096): ("QR: dgeqrf, n = 4096", 20),
    ("dgelsd", 1000): ("Least squares: dgelsd, 50000x1000", 5),
}
FACTORISATION_SWEEPS: Sweeps = {
    "dpotrf-lower": ("Cholesky (dpotrf)", SIZES),
    "dgetrf": ("LU (dgetrf)", SIZES),
    "dgeqrf": ("QR (dgeqrf)", SIZES[:-1]),
}

SPECTRA: Targets = {
    ("dsyevd", 4096): ("Symmetric: dsyevd, n = 4096", 15),
    ("dgeev", 2048): ("General: dgeev, n = 2048", 3),
    ("dgesdd", 4096): ("SVD: dgesdd, n = 4096", 30),
    ("dgesdd-graded", 4096): ("SVD: dgesdd, n = 4096, condition 1e14", 20),
    ("dgesdd-half-rank", 4096): ("SVD: dgesdd, n = 4096, half rank", 20),
}
MORE_SPECTRA: Targets = {("dsyevr", 4096): ("Symmetric: dsyevr, n = 4096", 25)}
SPECTRUM_SWEEPS: Sweeps = {
    "dsyevd": ("Symmetric (dsyevd)", SIZES[:-1]),
    "dgesdd": ("SVD (dgesdd)", SIZES[:-1]),
    "dgeev": ("General (dgeev)", SIZES[:-2]),
}

NUMPY_SOLVERS: Targets = {
    ("np.linalg.solve-matrix", 4000): ("`solve`, n right-hand sides, n = 4000", 5),
    ("np.linalg.inv", 4000): ("`inv`, n = 4000", 4),
    ("np.linalg.cholesky", 4000): ("`cholesky`, n = 4000", 3.5),
}
NUMPY: Targets = {
    ("np.linalg.solve", 4000): ("`solve`, one right-hand side, n = 4000", 1.7),
    **NUMPY_SOLVERS,
    ("np.linalg.eigh", 4000): ("`eigh`, n = 4000", 5),
    ("np.linalg.svd", 3000): ("`svd`, n = 3000", 10),
}
NUMPY_HEADER = ["Milliseconds", "NumPy alone", "With gpushim", "Times faster", "Target"]
MATMUL_SIZE, MATMUL_TIMES_NUMPY, MATMUL_TIMES_CUPY = 4000, 10, 4

# The most that the check of a result may add: in percent at the large size, and in milliseconds at the small one.
CHECK_PERCENT = {
    ("dsyevd", 4096): 3,
    ("dgesdd", 4096): 3,
    ("dgeqrf", 4096): 3,
    ("dgetrf", 8192): 6,
    ("dpotrf-lower", 8192): 6,
}
SMALL_CHECK_SIZE, SMALL_CHECK_MILLISECONDS = 512, 0.15


def row(name: str, alone: float, shim: float, target: float | None) -> Row:
    return [name, alone, shim, alone / shim, at_least(alone / shim, target) if target else None]


def rows_of(targets: Targets, alone: Times, shim: Times) -> list[Row]:
    return [row(name, alone[case], shim[case], target) for case, (name, target) in targets.items()]


def plot_and_tabulate(section: Section, timer: Timer, file: str, sweeps: Sweeps, targets: Targets) -> None:
    cases = [*((work, n) for work, (_, sizes) in sweeps.items() for n in sizes), *targets]
    inverses, others = ([case for case in cases if (case[0] == INVERSE) == wanted] for wanted in (True, False))
    shim = timer.gpushim(LAPACK, others) | timer.gpushim(BLAS, inverses)
    alone = timer.openblas(LAPACK, others) | timer.openblas(BLAS, inverses)
    gains = {label: [(n, alone[work, n] / shim[work, n]) for n in sizes] for work, (label, sizes) in sweeps.items()}
    caption = f"Speed-up over OpenBLAS against size: {', '.join(gains)}"
    section.plot(file, caption, "curves", panels={"": gains}, unit="Times faster than OpenBLAS", level=1)
    section.table(["Milliseconds", "OpenBLAS", "gpushim", "Times faster", "Target"], rows_of(targets, alone, shim))


def lapack(section: Section, timer: Timer) -> None:
    plot_and_tabulate(section, timer, "factorisations.svg", FACTORISATION_SWEEPS, FACTORISATIONS)


def svd(section: Section, timer: Timer) -> None:
    targets = SPECTRA if timer.brief else MORE_SPECTRA | SPECTRA
    plot_and_tabulate(section, timer, "eigenvalues.svg", SPECTRUM_SWEEPS, targets)


def numpy_rows(timer: Timer, targets: Targets) -> list[Row]:
    shim = timer.gpushim(WHEELS, targets)
    return rows_of(targets, timer.openblas(WHEELS, targets), shim)


def numpy(section: Section, timer: Timer) -> None:
    def matmul(library: str) -> list[object]:
        return [sys.executable, ROOT / "bench/numpy_matmul.py", library, MATMUL_SIZE // timer.shrink]

    announce("a @ b")
    shim = float(run_offloaded(matmul("numpy"), timer.settings)[-1])
    product = row(f"`a @ b`, n = {MATMUL_SIZE}", float(run(matmul("numpy"))[-1]), shim, MATMUL_TIMES_NUMPY)
    section.table(NUMPY_HEADER, [product, *numpy_rows(timer, NUMPY)])
    if importlib.util.find_spec("cupy"):
        cupy = float(run(matmul("cupy"))[-1])
        section.add(f"CuPy takes {number(cupy)} ms for the same `a @ b`, with its copies to the GPU and back.\n")
        section.print_targets([measure_at_least("`a @ b`: times faster than CuPy", cupy / shim, MATMUL_TIMES_CUPY)])


def check(section: Section) -> None:
    announce("LAPACK with and without the check of its results")
    cases = [*CHECK_PERCENT, *((work, SMALL_CHECK_SIZE) for work, _ in CHECK_PERCENT)]
    lines = run_offloaded(
        [BUILD / "bench/bench_lapack", "check", *arguments(cases)], UNCACHED | {"GPUSHIM_MODE": "gpu"}
    )
    rows: list[list[object]] = []
    for (work, n), line in zip(cases, lines, strict=True):
        without, added, error = map(float, line.split()[2:])
        percent = 100 * added / without
        if n == SMALL_CHECK_SIZE:
            goal = at_most(added, SMALL_CHECK_MILLISECONDS, " ms")
        else:
            goal = at_most(percent, CHECK_PERCENT[work, n], "%")
        rows.append([f"{work.removesuffix('-lower')}, n = {n}", without, added, error, percent, goal])
    section.table(["Milliseconds", "Unchecked", "The check adds", "Standard error", "Percent", "Target"], rows)
