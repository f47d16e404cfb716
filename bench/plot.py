"""The plots of the manual."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

Curves = dict[str, list[tuple[int, float]]]  # by their labels

BLUE, GREEN, ORANGE, GREY = "#0072b2", "#009e73", "#d55e00", "#555555"
# Told apart by marker as well as by colour.
STYLES: list[dict[str, Any]] = [
    {"color": ORANGE, "marker": "^"},
    {"color": GREEN, "marker": "s"},
    {"color": BLUE, "marker": "o"},
    {"color": GREY, "linestyle": "--"},
]


def curves(panels: dict[str, Curves], unit: str, level: float | None = None) -> Figure:
    """Against n, with a panel for each title and a line across at `level`."""
    figure = Figure(figsize=(9 if len(panels) > 1 else 7, 3.8), layout="constrained")
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for panel, (title, lines) in zip(row, panels.items(), strict=True):
        for (label, points), style in zip(lines.items(), STYLES, strict=False):
            panel.loglog(*zip(*points, strict=True), label=label, **style)
        if level:
            panel.axhline(level, color=GREY, linewidth=1)
        sizes = sorted({n for points in lines.values() for n, _ in points})
        panel.set_xticks(sizes, [str(n) for n in sizes])
        panel.minorticks_off()
        panel.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        panel.yaxis.set_major_formatter("{x:g}")
        panel.set(title=title, xlabel="n")
        panel.grid(alpha=0.3)
    row[0].set_ylabel(unit)
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(STYLES), frameon=False)
    return figure


def bars(values: dict[str, float], unit: str) -> Figure:
    """Of ratios, with a line at 1."""
    figure = Figure(figsize=(7, 0.9 + 0.24 * len(values)), layout="constrained")
    panel = figure.subplots()
    panel.bar_label(panel.barh(list(values), list(values.values()), color=BLUE), fmt="%.1f", padding=3)
    panel.axvline(1, color=GREY, linewidth=1, zorder=0)
    panel.set(xlabel=unit, ylim=(len(values) - 0.4, -0.6))
    panel.margins(x=0.08)
    panel.spines[["top", "right"]].set_visible(False)
    return figure


def draw(kind: str, data: dict[str, Any], path: Path) -> None:
    figure = curves(**data) if kind == "curves" else bars(**data)
    # Text stays text, and the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "gpushim"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
