"""The look that all figures share."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from numpy.typing import NDArray

from tokengeo.store.files import replacing

_PALETTE = sns.color_palette("colorblind")
BLUE, ORANGE, GREEN, RED, PINK, BROWN = _PALETTE[:6]
GREY = _PALETTE[7]
DOTS = {"s": 12, "linewidth": 0, "alpha": 0.7, "rasterized": True}
_PAD = 0.08  # inches round each line of a heading


class Drawing(Figure):
    """A figure's panels, which `add_heading` completes. `report.figure.Figure` declares one."""

    subtitle = ""  # what depends on the data, such as counts


def use_style() -> None:
    """Call it once, before any drawing."""
    mpl.use("agg")
    legends = {"legend.frameon": False, "legend.fontsize": 10, "legend.title_fontsize": 10}
    sns.set_theme(style="ticks", palette="colorblind", rc=legends)
    mpl.rcParams["text.hinting"] = "no_hinting"  # so what fits at one dpi fits at all, and in a PDF


def panels(
    rows: int, columns: int, size: tuple[float, float] = (5.0, 3.6), share: bool = False
) -> tuple[Drawing, NDArray[np.object_]]:
    """A grid of panels, each of `size` inches. With `share`, they have the same axes."""
    figure = Drawing(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    FigureCanvasAgg(figure)  # or every measurement of text allocates a new renderer
    return figure, figure.subplots(rows, columns, squeeze=False, sharex=share, sharey=share)


def panel_per(
    table: pd.DataFrame, column: str, size: tuple[float, float] = (5.0, 3.6)
) -> tuple[Drawing, Iterator[tuple[str, pd.DataFrame, Axes]]]:
    """A row of panels, one for each value of `column` in order of appearance."""
    groups = table.groupby(column, sort=False)
    figure, axes = panels(1, groups.ngroups, size)
    return figure, ((str(key), part, ax) for (key, part), ax in zip(groups, axes[0], strict=True))


def legend_below(figure: Drawing) -> None:
    """One legend for all panels, where it covers no data, in as few rows as fit."""
    entries = _take_entries(figure.axes)
    for rows in range(1, len(entries) + 1):
        columns = math.ceil(len(entries) / rows)
        legend = figure.legend(entries.values(), entries, loc="outside lower center", ncol=columns)
        if columns == 1 or legend.get_window_extent().width <= _room(figure):
            return
        legend.remove()


def legend_beside(row: Sequence[Axes], title: str = "") -> None:
    """One legend for a row of panels, to its right."""
    if entries := _take_entries(row):
        row[-1].legend(
            entries.values(), entries, title=title, loc="upper left", bbox_to_anchor=(1, 1)
        )


def _take_entries(axes: Iterable[Axes]) -> dict[str, Artist]:
    """Each label of these panels once. It removes the legends that seaborn has put on them."""
    entries: dict[str, Any] = {}
    for ax in axes:
        handles, labels = ax.get_legend_handles_labels()
        entries |= zip(labels, handles, strict=True)
        if legend := ax.get_legend():
            entries |= zip(map(Text.get_text, legend.texts), legend.legend_handles, strict=True)
            legend.remove()
    return entries


def nothing_to_draw(reason: str) -> Drawing:
    """Stands in for a figure whose table has no rows, and says why."""
    figure, axes = panels(1, 1, (7, 1))
    _wrap(axes[0, 0].text(0.5, 0.5, reason, ha="center", va="center", parse_math=False), figure)
    axes[0, 0].set_axis_off()
    return figure


def empty_panel(ax: Axes, reason: str) -> None:
    """Says why a panel has no data."""
    ax.text(0.5, 0.5, reason, ha="center", va="center", color="0.3", transform=ax.transAxes)
    ax.tick_params(bottom=False, left=False, labelbottom=False, labelleft=False)


def add_heading(figure: Drawing, title: str, model: str) -> None:
    """Make the figure taller, and write its title, its model's name and its subtitle there."""
    width, of_panels = figure.get_size_inches()
    lines = (
        (figure.subtitle, {"size": 10, "color": "0.3"}),
        (model and f"Model: {model}", {"size": 11}),
        (title, {"size": 13, "weight": "bold"}),
    )
    height = of_panels
    for words, style in lines:
        if words:
            in_inches = {"transform": figure.dpi_scale_trans, "ha": "center", "va": "bottom"}
            text = figure.text(width / 2, height, words, style, parse_math=False, **in_inches)
            _wrap(text, figure)
            height += text.get_window_extent().height / figure.dpi + _PAD
    figure.set_figheight(height)
    figure.set_layout_engine(ConstrainedLayoutEngine(rect=(0, 0, 1, (of_panels - _PAD) / height)))


def _wrap(text: Text, figure: Drawing) -> None:
    """To the figure's width. Matplotlib's own `wrap` breaks no long word, and reads formulas."""
    words, room = text.get_text(), _room(figure)
    letters = len(words)
    while (width := text.get_window_extent().width) > room:
        letters = int(letters * room / width)
        text.set_text(textwrap.fill(words, letters))


def _room(figure: Drawing) -> float:
    """The pixels that a line across the figure may fill."""
    return figure.bbox.width - 4 * _PAD * figure.dpi


def save(figure: Drawing, path: Path, dpi: int) -> None:
    """Write a PNG or a PDF, by the path's suffix."""
    # Without a date, the same table gives the same file.
    metadata = {"CreationDate": None} if path.suffix == ".pdf" else None
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=dpi, metadata=metadata)


def literal(text: str) -> str:
    """A token in quotes, such that Matplotlib reads no formula in it."""
    return ascii(text).replace("$", r"\$")
