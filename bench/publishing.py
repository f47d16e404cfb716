"""The tables and plots of bench/run: printed as they come, and put into the manual on request, without targets."""

import importlib.util
import json
import math
import re
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from measuring import BUILD, ROOT

DOCS = ROOT / "docs"
PAGES = ["performance.md", "benchmarks.md"]

Block = dict[str, Any]  # a text, a table or a plot, in a form that JSON keeps
Row = list[object]


class Goal(NamedTuple):
    text: str
    met: bool

    def __str__(self) -> str:
        return self.text + ("" if self.met else ": **missed**")


def at_least(figure: float, target: float) -> Goal:
    return Goal(f"at least {target:.3g}", figure >= target)


def at_most(figure: float, target: float, unit: str = "") -> Goal:
    return Goal(f"at most {target:g}{unit}", figure <= target)


def measure_at_least(what: str, figure: float, target: float) -> Row:
    """A row of a table of targets. A figure of NaN misses."""
    return [what, figure, at_least(figure, target)]


def measure_at_most(what: str, figure: float, target: float) -> Row:
    return [what, figure, at_most(figure, target)]


def number(value: float) -> str:
    """Three digits, and no exponent for a large one."""
    if math.isnan(value):
        return "not measured"
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:#.3g}".rstrip(".")


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def with_range(values: Sequence[float]) -> str | None:
    """The median, then the least and the greatest."""
    if len(values) < 2:
        return number(values[0]) if values else None
    return f"{number(statistics.median(values))} ({number(min(values))} to {number(max(values))})"


def markdown(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    def line(cells: Iterable[object]) -> str:
        texts = ("" if cell is None else number(cell) if isinstance(cell, float) else str(cell) for cell in cells)
        return "| " + " | ".join(texts) + " |\n"

    names = list(header)
    return line(names) + "|" + "---|" * len(names) + "\n" + "".join(map(line, rows))


class Findings(NamedTuple):
    """What a finished part has for the manual."""

    name: str
    machine: str
    blocks: list[Block]
    dry: bool = False

    def save(self, path: Path) -> None:
        with path.open("a") as file:
            print(json.dumps(self._asdict()), file=file)

    def text(self) -> str:
        def render(block: Block) -> str:
            if "rows" in block:
                return markdown(block["header"], block["rows"])
            return f"![{block['caption']}]({block['file']})\n" if "file" in block else str(block["text"])

        return "\n".join(map(render, self.blocks))

    def draw(self, folder: Path) -> None:
        for block in (block for block in self.blocks if "file" in block):
            from plot import draw

            draw(block["kind"], block["data"], folder / block["file"])
            print(f"The plot is {folder / block['file']}")

    def show(self, publishes: bool) -> None:
        """Plots that are not published go to the build's folder."""
        if publishes:
            self.publish()
        elif importlib.util.find_spec("matplotlib"):
            self.draw(BUILD)

    def publish(self) -> None:
        page = next((DOCS / name for name in PAGES if find_place((DOCS / name).read_text(), self.name)), None)
        if not page:
            raise SystemExit(f"no page in {DOCS} has a place for the part {self.name}")
        self.draw(DOCS)
        text = with_text(page.read_text(), self.name, f"<!-- on: {self.machine} -->\n\n{self.text()}\n")
        page.write_text(with_text(text, "machines", name_machines(text)))


def load_findings(path: Path) -> list[Findings]:
    """The last of each part."""
    try:
        saved = [Findings(**json.loads(line)) for line in path.read_text().splitlines()]
    except (OSError, TypeError, ValueError) as error:
        raise SystemExit(f"cannot read figures from {path}: {error}") from None
    return list({findings.name: findings for findings in saved}.values())


def find_place(page: str, name: str) -> re.Match[str] | None:
    return re.search(rf"<!-- bench/run {name} -->\n(.*?)<!-- end -->", page, re.DOTALL)


def with_text(page: str, name: str, text: str) -> str:
    """`page`, with `text` between the two marks of that name, if it has them."""
    marks = find_place(page, name)
    return page[: marks.start(1)] + text + page[marks.end(1) :] if marks else page


def name_machines(page: str) -> str:
    """Names each machine of a page's parts once. The link's rate differs a little in every run, so the first stands."""
    groups: dict[str, tuple[str, list[str]]] = {}
    for name, machine in re.findall(r"<!-- bench/run (\w+) -->\n<!-- on: (.*) -->", page):
        groups.setdefault(re.sub(r"[\d.]+ (GB/s|down)", "", machine), (machine, []))[1].append(f"`{name}`")
    if len(groups) == 1:
        return "".join(f"The machine: {machine}.\n" for machine, _ in groups.values())
    return markdown(["Parts of `bench/run`", "Machine"], ([", ".join(names), on] for on, names in groups.values()))


class Section:
    """Collects what one part finds. What a method named print_ gets is never published, nor is any target."""

    def __init__(self, name: str, publishes: bool, save: Path | None = None) -> None:
        self.name, self.publishes, self.save = name, publishes, save
        self.blocks: list[Block] = []
        self.missed: list[str] = []
        self.measures: list[Row] = []

    def add(self, text: str) -> None:
        print("\n" + text, end="", flush=True)
        self.blocks.append({"text": text})

    def print_table(self, header: Iterable[str], rows: Iterable[Row]) -> None:
        rows = list(rows)
        self.missed += [
            f"{self.name}: {row[0]}, {cell.text}"
            for row in rows
            for cell in row
            if isinstance(cell, Goal) and not cell.met
        ]
        print("\n" + markdown(header, rows), end="", flush=True)

    def print_targets(self, rows: list[Row]) -> None:
        self.print_table(["Measure", "Figure", "Target"], rows)

    def table(self, header: Iterable[str], rows: Iterable[Row]) -> None:
        """Targets belong in a column headed "Target"."""
        header, rows = list(header), list(rows)
        self.print_table(header, rows)
        kept = [i for i, name in enumerate(header) if name != "Target"]
        self.blocks.append({"header": [header[i] for i in kept], "rows": [[row[i] for i in kept] for row in rows]})

    def plot(self, file: str, caption: str, kind: str, **data: object) -> None:
        """`kind` names a function of plot.py, and `data` are its arguments."""
        self.blocks.append({"file": file, "caption": caption, "kind": kind, "data": data})

    def at_least(self, what: str, figure: float, target: float) -> None:
        """A row of the table that ends the section."""
        self.measures.append(measure_at_least(what, figure, target))

    def at_most(self, what: str, figure: float, target: float) -> None:
        self.measures.append(measure_at_most(what, figure, target))

    def close(self, machine: str, dry: bool = False) -> None:
        if self.measures:
            self.table(["Measure", "Figure", "Target"], self.measures)
        print(f"\n`bench/run {self.name}` on: {machine}.", flush=True)
        findings = Findings(self.name, machine, self.blocks, dry)
        if self.save:
            findings.save(self.save)
        findings.show(self.publishes)
