"""The parts of bench/run for the commonest calls: from C at every size, and from NumPy."""

import importlib.util
import sys

from measuring import (
    BUILD,
    ROOT,
    UNCACHED,
    Case,
    Times,
    announce,
    read_times,
    run,
    run_offloaded,
    time_calls,
    time_floor,
    time_nvblas,
    time_nvblas_at_its_best,
)
from publishing import DOCS, Section, at_least

INVERSE = "dgetrf+dgetri"
PLOTTED = ["dgemm", "sgemm"]
SMALL: list[Case] = [(work, n) for work in PLOTTED for n in (128, 256, 512, 1024)]
LARGE: list[Case] = [(work, n) for work in PLOTTED for n in (2144, 4096, 8192, 16384)]
LARGE += [("dsyrk", 4096), ("dsyrk", 8192)]
LARGEST_ON_THE_CPU = 8192
# These go first, and are timed again later. Otherwise CUDA starts amid a small size's timed calls, and on a fresh
# machine the first dgetrf may be slow enough to send the next few to the CPU.
STARTERS: list[Case] = [("dgemm", 2144), (INVERSE, 2144)]

TIMES_NVBLAS: Times = {("dgemm", n): 4.0 for n in (2144, 4096, 8192)} | {
    (work, n): 3.5 for work in ("sgemm", "dsyrk") for n in (4096, 8192)
}
TIMES_FLOOR: Times = {("dgemm", 8192): 2.1, ("dgemm", 16384): 1.4}
TIMES_OPENBLAS: Times = {(INVERSE, 2144): 5.0, (INVERSE, 8192): 20.0}


def calls(section: Section) -> None:
    products = SMALL + LARGE
    floor = time_floor(products)
    announce("gpushim")
    shim = read_times(run(time_calls([*STARTERS, *SMALL]), UNCACHED))  # on whichever route it picks
    shim |= read_times(run_offloaded(time_calls([*LARGE, *TIMES_OPENBLAS]), UNCACHED))
    default = time_nvblas([case for case in TIMES_NVBLAS if case[0] == "dgemm"], "")
    best = time_nvblas_at_its_best(products)
    announce("OpenBLAS")
    openblas = read_times(run(time_calls(case for case in shim if int(case[1]) <= LARGEST_ON_THE_CPU)))
    columns = {"OpenBLAS": openblas, "NVBLAS, default": default, "NVBLAS, best": best, "gpushim": shim, "Floor": floor}

    def row(case: Case) -> list[object]:
        faster = best[case] / shim[case] if case in best else None
        goal = at_least(faster, TIMES_NVBLAS[case]) if faster and case in TIMES_NVBLAS else None
        return [f"{case[0]}, n = {case[1]}", *(times.get(case) for times in columns.values()), faster, goal]

    order = [*PLOTTED, "dsyrk", INVERSE]
    cases = sorted(shim, key=lambda case: (order.index(case[0]), case[1]))
    section.table(["Milliseconds", *columns, "Times faster than NVBLAS", "Target"], map(row, cases))
    for case, target in TIMES_FLOOR.items():
        section.at_most(f"{case[0]}, n = {case[1]}: times the floor", shim[case] / floor[case], target)
    for case, target in TIMES_OPENBLAS.items():
        section.at_least(f"{case[0]}, n = {case[1]}: times faster than OpenBLAS", openblas[case] / shim[case], target)
    if section.publishes or importlib.util.find_spec("matplotlib"):
        from plot import plot_products

        path = (DOCS if section.publishes else BUILD) / "speed.svg"
        plot_products(PLOTTED, columns, path)
        print(f"\nThe plot is {path}")


def numpy(section: Section) -> None:
    script = [sys.executable, ROOT / "bench/numpy_matmul.py"]
    shim = float(run_offloaded([*script, "numpy", 4000], UNCACHED)[-1])
    rows: list[list[object]] = []
    for library, name, target in (("numpy", "NumPy alone", 10), ("cupy", "CuPy with its copies", 4)):
        if importlib.util.find_spec(library):
            other = float(run([*script, library, 4000])[-1])
            rows.append([name, other, shim, other / shim, at_least(other / shim, target)])
        else:
            print(f"{library} is not installed, so that comparison is left out")
    section.table(["`a @ b`, n = 4000, milliseconds", "Its time", "NumPy with gpushim", "Times faster", "Target"], rows)
