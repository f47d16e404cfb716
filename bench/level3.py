"""The parts of bench/run for the whole of level 3, and batches."""

from calls import time_products
from measuring import BUILD, UNCACHED, Case, Times, announce, arguments, run, run_offloaded
from publishing import Row, Section, at_least, at_most, measure_at_most, with_range
from timing import BLAS, Timer, title

FAMILIES = ["gemm", "syrk", "herk", "syr2k", "her2k", "symm", "hemm", "trmm", "trsm"]
ROUTINES: list[Case] = [(p + family, 4096) for p in "dz" for family in FAMILIES if p == "z" or family[0] != "h"]
PRODUCTS: list[Case] = [(work, n) for work in ("sgemm", "dgemm") for n in (1024, 4096, 8192, 16384)]
TIMES_FLOOR: Times = dict.fromkeys(ROUTINES, 1.7) | {("dgemm", 8192): 1.4, ("dgemm", 16384): 1.4}
TIMES_KERNEL: Times = {("sgemm", 8192): 1.1, ("sgemm", 16384): 1.1}

LONG_SHAPES: Times = {("dgemm", "200000x512x512"): 2.7, ("dsyrk", "1024x200000"): 1.6}
BEYOND_32_BITS: Case = ("dgemm", "65600x1024x32768")

# The count, rows and columns, and the least speed-up over a loop.
SMALL_BATCH = (100_000, 32, 16)
BATCHES = {SMALL_BATCH: 8, (256, 512, 512): 4}


def level3(section: Section, timer: Timer) -> None:
    cases = list(dict.fromkeys(PRODUCTS + ROUTINES))
    columns = time_products(timer, cases)
    shim = columns["gpushim"]

    def row(case: Case) -> Row:
        gains = (columns[name][case] / shim[case] if case in columns[name] else None for name in ("OpenBLAS", "NVBLAS"))
        above = shim[case] / columns["Floor"][case]
        goal = at_most(above, TIMES_FLOOR[case]) if case in TIMES_FLOOR else None
        return [title(case), *(times.get(case) for times in columns.values()), *gains, above, goal]

    ratios = ["Times faster than OpenBLAS", "Than NVBLAS", "Times the floor"]
    section.table(["Milliseconds", *columns, *ratios, "Target"], map(row, cases))
    targets = []
    for case, most in TIMES_KERNEL.items():
        what = f"{title(case)}: times cuBLAS's kernel alone ({timer.kernel(case):.1f} ms)"
        targets.append(measure_at_most(what, shim[case] / timer.kernel(case), most))
    section.print_targets(targets if timer.brief else targets + extreme_shapes(timer))


def extreme_shapes(timer: Timer) -> list[Row]:
    shim, floor = timer.gpushim(BLAS, LONG_SHAPES), timer.floor(LONG_SHAPES)
    announce("more than 2^31 elements")
    run_offloaded([*BLAS, 0, *arguments([timer.shrunk(BEYOND_32_BITS)])], timer.settings)  # fails if it is wrong
    return [
        *(
            measure_at_most(f"{title(case)} ({shim[case]:.1f} ms): times the floor", shim[case] / floor[case], most)
            for case, most in LONG_SHAPES.items()
        ),
        [f"{title(BEYOND_32_BITS)}: more than 2^31 elements in A", "right", "right"],
    ]


def batches(section: Section, timer: Timer) -> None:
    rows: list[Row] = []
    forced: list[Row] = []
    targets = []
    for sizes, target in BATCHES.items():
        what = "{:,} products of {}x{}".format(*sizes)
        announce(what)
        count = sizes[0] // timer.shrink**2
        loop, batch = ([BUILD / "bench/bench_batches", how, count, *sizes[1:]] for how in ("loop", "batch"))
        together = float(run_offloaded(batch, timer.settings)[-1])
        # The small loop varies by half between processes, and the race is about a few percent.
        rounds = timer.processes * (4 if sizes == SMALL_BATCH else 1)
        turns = [(float(run(loop)[-1]), float(run(loop, UNCACHED)[-1])) for _ in range(rounds)]
        loops = list(zip(*turns, strict=True))
        alone, preloaded = map(min, loops)
        rows.append([what, *map(with_range, loops), together, alone / together, at_least(alone / together, target)])
        if sizes == SMALL_BATCH:
            percent = 100 * (preloaded / alone - 1)
            targets.append(measure_at_most(f"{what}: percent that gpushim adds to the fastest loop", percent, 3))
        if not timer.brief:
            forced.append([what, *(float(run(batch, UNCACHED | {"GPUSHIM_MODE": m})[-1]) for m in ("cpu", "gpu"))])
    header = [
        "Loop, OpenBLAS",
        "Loop, gpushim",
        "One batched call, gpushim",
        "Times faster than OpenBLAS's fastest loop",
    ]
    section.table(["Milliseconds", *header, "Target"], rows)
    if forced:
        section.print_table(["Milliseconds of the batched call", "`cpu` mode", "`gpu` mode"], forced)
    section.print_targets(targets)
