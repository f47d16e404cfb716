"""The rules of docs/architecture.md on which folder may use which, in the sources and in the object files."""

import json
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from harness import BUILD, ROOT, output

# Lowest first. The public headers include nothing of ours, and the command uses the library through them.
LAYERS = [
    "shim/include",
    "policy",
    "src/call",
    "src/runtime",
    "src/host",
    "src/cpu",
    "src/cache",
    "src/device",
    "src/exec",
    "src/routines",
    "src/route",
    "src/scalapack",
    "src/cli",
    "shim",
]
SOURCES = sorted(path.relative_to(ROOT) for layer in LAYERS for path in (ROOT / layer).iterdir() if path.is_file())


def layer(path):
    return LAYERS.index(str(path.parent))


def includes(path):
    return [Path(name) for name in re.findall(r'^#include "(.*/.*)"', (ROOT / path).read_text(), re.MULTILINE)]


@cache
def sees_cuda(path):
    return bool(re.search(r"#include <(cu|nvtx)", (ROOT / path).read_text())) or any(map(sees_cuda, includes(path)))


def test_every_folder_has_a_layer():
    assert {str(path.parent.relative_to(ROOT)) for path in (ROOT / "src").rglob("*.[ch]")} <= set(LAYERS)


def test_includes_point_down():
    pairs = [(source, included) for source in SOURCES for included in includes(source)]
    assert pairs
    assert [pair for pair in pairs if layer(pair[1]) > layer(pair[0])] == []


def test_only_the_gpu_and_the_routines_see_cuda():
    assert {str(source.parent) for source in SOURCES if sees_cuda(source)} == {"src/device", "src/exec", "src/routines"}


class Symbol(NamedTuple):
    source: Path
    name: str
    letter: str  # nm's: a capital is global
    section: str


@cache
def symbols():
    """From the objects that the build makes now. Its folder may also hold those of files that have since moved."""
    found = []
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve().relative_to(ROOT)
        if source in SOURCES:
            made = Path(entry["directory"], re.search(r" -o (\S+)", entry["command"])[1])
            rows = [line.replace(" ", "").split("|") for line in output("nm", "--format=sysv", made).splitlines()]
            found += [Symbol(source, row[0], row[2], row[6]) for row in rows if len(row) == 7]
    assert {symbol.source for symbol in found} >= {source for source in SOURCES if source.suffix == ".c"}
    return found


def test_symbols_point_down():
    homes = {one.name: one.source for one in symbols() if one.letter.isupper() and one.section != "*UND*"}
    del homes["getenv"]  # which its callers take for the C library's
    uses = [(one.source, one.name) for one in symbols() if one.section == "*UND*" and one.name in homes]
    assert uses
    assert [use for use in uses if layer(homes[use[1]]) > layer(use[0])] == []


def mutable_state(folder):
    """A constant that holds an address is in .data.rel.ro. NVTX's header brings weak variables of its own."""
    return [
        f"{one.source}: {one.name}"
        for one in symbols()
        if str(one.source.parent) == folder
        and re.match(r"\.t?(bss|data)(?!\.rel\.ro)|\*COM\*", one.section)
        and not (one.letter == "V" and "nvtx" in one.name.lower())
        and not one.name.startswith(("$", "."))  # AArch64's marks of data
    ]


def test_the_routines_and_the_executor_keep_no_state_of_their_own():
    assert "src/runtime/options.c: gs_options" in mutable_state("src/runtime")
    assert mutable_state("src/routines") + mutable_state("src/exec") == []
