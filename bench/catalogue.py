"""The programs in bench/programs, and their sizes. Each takes about 5 to 20 s with OpenBLAS on 16 cores."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from measuring import BUILD, ROOT

FOLDER = ROOT / "bench/programs"
CORES = len(os.sched_getaffinity(0))
POOL_PROCESSES = min(8, CORES)


class Program(NamedTuple):
    name: str
    title: str
    sizes: tuple[int, ...]  # its first arguments, which a dry run divides
    counts: tuple[int, ...] = ()  # its other arguments
    needs: str | None = "numpy"  # the package that it imports; None for C
    offloaded: bool = True  # whether its heavy calls are of a kind and size that gpushim offloads
    tolerance: float = 1e-8  # of its answer. An optimiser magnifies rounding errors
    threads: int = 1  # that call BLAS at once in one process
    processes: int = 1  # that call BLAS at once

    @property
    def file(self) -> Path:
        return FOLDER / f"{self.name}.py" if self.needs else BUILD / f"bench/bench_{self.name}"

    def command(self, shrink: int = 1, python: str = sys.executable) -> list[object]:
        start = [python, self.file] if self.needs else [self.file]
        return [*start, *(size // shrink for size in self.sizes), *self.counts]

    def in_cupy(self) -> "Program":
        """Its port, whose file may not exist."""
        return self._replace(name=f"{self.name}_cupy", needs="cupy")


PROGRAMS = {
    program.name: program
    for program in (
        Program("logistic", "Logistic regression", (40000, 3000, 200), (15,), "sklearn", tolerance=1e-4),
        Program("pca", "PCA", (12000, 2800), needs="sklearn"),
        Program("nmf", "NMF", (10000, 8000, 256), (40,), "sklearn"),
        Program("kernel_ridge", "Kernel ridge regression", (14000, 1000), needs="sklearn"),
        Program("mlp", "A small neural network", (20000, 784, 256), (12,), "sklearn", offloaded=False, tolerance=1e-4),
        Program("glm", "Poisson regression", (40000, 600), needs="statsmodels", tolerance=1e-6),
        Program("expm", "Matrix exponential", (5000,), needs="scipy"),
        Program("self_consistent", "Self-consistent field", (2000, 200), (10,), "scipy"),
        Program("lyapunov", "Lyapunov equation", (1200,), needs="scipy"),
        Program("conjugate_gradients", "Conjugate gradients", (14000,), needs="scipy"),
        Program("kalman", "Kalman filter", (2000, 800), (40,)),
        Program("complex_svd", "Complex SVDs", (700,), (25,)),
        Program("components", "Principal components", (2600,)),
        Program("features", "Random Fourier features", (4096,), (14,)),
        Program("thread_pool", "`eigh` in a pool of threads", (1500,), (10 * CORES, CORES), threads=CORES),
        Program(
            "process_pool",
            "`eigh` in a pool of processes",
            (2000,),
            (7 * POOL_PROCESSES, POOL_PROCESSES),
            processes=POOL_PROCESSES,
        ),
        Program("subspace", "Subspace iteration in C", (8000, 1000), (22,), needs=None),
    )
}
