"""One question's curve as plain data, and that data as HTML."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import pandas as pd

from tokengeo.report.curves.grid import Grid
from tokengeo.report.curves.lines import HEIGHT, WIDTH, lines, main_answers
from tokengeo.report.curves.shading import shaded_runs
from tokengeo.report.rendering import environment
from tokengeo.report.sections import Json
from tokengeo.report.summaries import records

if TYPE_CHECKING:
    from jinja2 import Template

MARKER_GAP = 0.04  # of the chart's width; closer markers go on different levels
MARKER_LEVELS = 3


def curve_view(
    text: str,
    steps: pd.DataFrame,
    curve: pd.DataFrame,
    forks: pd.DataFrame,
    sentences: pd.DataFrame,
    settled: pd.DataFrame,
) -> dict[str, Any]:
    """All that is drawn, such that JSON can hold it. The tables have one question's rows."""
    (outcome,) = records(settled)
    grid = Grid.of(curve)
    colours = main_answers(grid, outcome["answer"])
    listed = records(forks.sort_values(["step", "size"], ascending=[True, False]))
    characters = {fork["step"]: fork["character"] for fork in listed}
    return {
        "settled": outcome,
        "length": int(grid.steps[-1]),
        "lines": lines(grid, colours, characters),
        "runs": shaded_runs(text, steps, sentences, grid, colours, characters),
        "forks": listed,
    }


def draw_curve(view: Json, *, on_page: bool) -> str:
    """On the report's page, forks are buttons and the page has the styles."""
    length = max(view["length"], 1)
    steps = list(dict.fromkeys(fork["step"] for fork in view["forks"]))
    levels = _levels([step / length for step in steps])
    return _template().render(
        view,
        on_page=on_page,
        length=length,
        ticks=_ticks(length),
        numbers={step: number for number, step in enumerate(steps, 1)},
        levels=dict(zip(steps, levels, strict=True)),
        view_box=f"0 0 {WIDTH} {HEIGHT}",
    )


@cache
def _template() -> "Template":
    return environment(()).get_template("curves/curve.html.jinja")


def _ticks(length: int) -> range:
    """At most eight round numbers."""
    gaps = (digit * 10**power for power in range(len(str(length))) for digit in (1, 2, 5))
    return range(0, length + 1, next(gap for gap in gaps if length / gap < 8))


def _levels(places: Sequence[float]) -> list[int]:
    """Each marker takes the lowest level with room, or else the one with the most."""
    last, levels = [-1.0] * MARKER_LEVELS, []
    for place in places:
        free = (level for level, other in enumerate(last) if place - other >= MARKER_GAP)
        levels.append(next(free, last.index(min(last))))
        last[levels[-1]] = place
    return levels
