"""LAPACK's own testers, with offload forced. LAPACK_TESTERS names their folder if it is not Debian's."""

import os
import re
from collections import Counter
from pathlib import Path

import pytest
from harness import FAKE, LIBRARIES, ROOT, run

TESTERS = Path(os.environ.get("LAPACK_TESTERS", LIBRARIES / "lapack"))
TWINS = dict(re.findall(r"ROW\(\w+, (\w+), (\w+),", (ROOT / "src/call/routines.def").read_text()))

COVERS = {
    "solves": "getrf getri getrs gesv gecon potrf potrs posv potri pocon trtrs trtri",
    "indefinite": "sytrf sytrs sysv sytri sycon hetrf hetrs hesv hetri hecon",
    "qr": "geqrf orgqr ormqr gels gelsd geqp3 gelsy",
    "symmetric": "syev syevd syevr syevx",
    "generalised": "sygv sygvd sygvx sygst",
    "svd": "gesdd gesvd",
    "general": "geev geevx",
    "schur": "gees geesx",
    "sylvester": "trsyl",
}
# The testers' own millions of BLAS calls stay on the CPU.
ROUTE = ",".join(f"{family}=gpu" for families in COVERS.values() for family in families.split())

# Each offloaded call takes up to milliseconds, so few sizes are tried, with every type of matrix.
TRIMMED = {
    "solves": [0, 1, 10],
    "indefinite": [0, 1, 10],
    "qr": [(3, 10), (1, 7)],
    "symmetric": [0, 1, 10],
    "generalised": [5],
    "svd": [(5, 12), (12, 5)],
    "general": [1, 10],
    "schur": [1, 6],
}
FULLER = {
    "solves": [2, 3, 5, 50],
    "indefinite": [2, 3, 5, 50],
    "qr": [(0, 1, 2, 30), (0, 1, 5, 30)],
    "symmetric": [2, 3, 5, 20],
    "generalised": [0, 1, 2, 16],
    "svd": [(0, 3), (1, 1), (1, 2), (3, 1), (10, 10), (30, 40), (40, 30)],
    "general": [0, 2, 3, 5, 20],
    "schur": [0, 2, 3, 5, 20],
    "sylvester": [],  # the tester has its own cases
}

FAILED_RATIO = re.compile(r"(.*(?:test ?\(? *(\d+)\)?(?:, ratio)? *=|result +\d+ is)) *\S+ *")
# Whether results are the same to the bit when more is wanted, which can send the call to the CPU.
SAME_BITS_ON_BOTH_ROUTES = {"5", "6", "7", "8", "9"}


def counted(values):
    return [len(values), " ".join(map(str, values))]


def linear_input(letter, rows, columns, paths):
    block_sizes = [1, 3, 0]  # how many; NB; NX
    head = ["Linear equations", *counted(rows), *counted(columns), *counted([2]), *block_sizes, *counted([50])]
    return [*head, 30.0, "T", "T", "T", *(f"{letter}{path} {types}" for path, types in paths.items())]


def input_lines(suite, letter, sizes):
    """The lines of an input file. Thresholds are those that LAPACK ships, and error exits are tested."""
    block_sizes = [1, 3, 2, 0]  # how many; NB; NBMIN; NX
    if suite == "solves":
        return linear_input(letter, sizes, sizes, {"GE": 11, "PO": 9, "TR": 18})
    if suite == "indefinite":
        return linear_input(letter, sizes, sizes, {"SY": 11, "HE": 10} if letter in "CZ" else {"SY": 10})
    if suite == "sylvester":
        return (TESTERS / f"{letter.lower()}ec.in").read_text().splitlines()
    if suite == "qr":
        return linear_input(letter, *sizes, {"QR": 8, "QP": 6, "LS": 6})
    if suite == "symmetric":
        types = [number for number in range(1, 22) if number != 9]  # as shipped
        return ["SEP", *counted(sizes), *block_sizes, 50.0, "F", "T", "T", 1, f"SEP {len(types)}", counted(types)[1]]
    if suite == "generalised":
        return [f"{letter}SG", *counted(sizes), *block_sizes, 20.0, "T", "T", "T", 1, f"{letter}SG 21"]
    if suite == "svd":
        rows, columns = zip(*sizes, strict=True)
        return ["SVD", *counted(rows), counted(columns)[1], *block_sizes, 2, 50.0, "F", "T", "T", 1, "SVD 16"]
    settings = [*counted(sizes), "3 3 1 11 4 8 2 0", 20.0, "T", 2, "2518 3899 995 397"]
    plain, expert = (letter + path for path in (("ES", "SX") if suite == "schur" else ("EV", "VX")))
    return [plain, *settings, f"{plain} 21", expert, *settings, f"{expert} 21", "0 0 0"]


def complaints(output, suite):
    """Each failed test without its ratio, and each unexpected error. The testers exit with 0 regardless."""
    assert "End of tests" in output
    lines = output.splitlines()
    ratios = [match for match in map(FAILED_RATIO.fullmatch, lines) if match]
    assert len(ratios) >= sum(map(int, re.findall(r"(\d+) out of +\d+ tests failed", output))), output
    exempt = SAME_BITS_ON_BOTH_ROUTES if suite == "general" else set()
    errors = [line for line in lines if re.search(r"\*\*\*|INFO *=|[Ee]rror (code|in)|not tested", line)]
    return Counter([match[1] for match in ratios if match[2] not in exempt] + errors)


def run_without_new_failures(sizes, suite, precision, tmp_path, **options):
    tester = TESTERS / f"{'xlintst' if suite in ('solves', 'indefinite', 'qr') else 'xeigtst'}{precision}"
    script = tmp_path / "input"
    script.write_text("".join(f"{line}\n" for line in input_lines(suite, precision.upper(), sizes)))
    # The complex testers keep their matrices on the stack.
    command = ["sh", "-c", 'ulimit -s "$(ulimit -H -s)" && exec "$0" < "$1"', tester, script]
    # The folder also holds the reference LAPACK, whose error exits are the ones that the testers expect.
    folders = os.pathsep.join(filter(None, [os.environ.get("LD_LIBRARY_PATH"), str(TESTERS)]))
    settings = {"LD_LIBRARY_PATH": folders, "OPENBLAS_NUM_THREADS": 1}

    alone = run(*command, preload=False, **settings)
    forced = run(*command, GPUSHIM_MODE="cpu", GPUSHIM_ROUTE=ROUTE, **settings | options)

    added = list(complaints(forced.stdout, suite) - complaints(alone.stdout, suite))
    assert not added, "\n".join(added[:20])
    assert forced.stdout.count("passed the tests of the error exits") == alone.stdout.count("error exits")
    return forced


@pytest.mark.parametrize("precision", "sdcz")
@pytest.mark.parametrize(
    ("suite", "sizes"),
    [
        *(pytest.param(*case, id=f"trimmed-{case[0]}") for case in TRIMMED.items()),
        *(pytest.param(*case, id=f"fuller-{case[0]}", marks=pytest.mark.big) for case in FULLER.items()),
    ],
)
def test_offloading_adds_no_failure(sizes, suite, precision, tmp_path):
    forced = run_without_new_failures(sizes, suite, precision, tmp_path)
    assert "gpushim" not in forced.stderr
    for family in COVERS[suite].split():
        if family.startswith("he") and precision in "sd":
            continue
        counts = forced.counts(precision + (TWINS[family] if precision in "cz" else family))
        assert counts["gpu_calls"] > 0, family
        assert not {"gpu_error", "gpu_lost"} & set(counts["reasons"]), family


@pytest.mark.parametrize("precision", ["d", *(pytest.param(letter, marks=pytest.mark.big) for letter in "scz")])
def test_running_in_blocks_adds_no_failure(precision, tmp_path):
    """On the fake, since the real cuSOLVER needs more than these matrices take."""
    limit = {"s": "26K", "d": "40K", "c": "40K", "z": "64K"}[precision]
    options = FAKE | {"GPUSHIM_MEMORY": limit, "GPUSHIM_LOG": "info"}
    options["LD_LIBRARY_PATH"] += os.pathsep + str(TESTERS)
    log = run_without_new_failures([70], "solves", precision, tmp_path, **options).stderr
    for family in ("getrf", "gesv", "getrs", "getri", "potrf", "posv", "potrs", "potri", "trtrs", "trtri"):
        assert f"{precision}{family} does not fit in GPU memory" in log
