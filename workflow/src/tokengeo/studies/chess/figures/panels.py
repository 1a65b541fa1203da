"""Panels that several chess figures draw."""

from collections.abc import Callable

import chess
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from tokengeo.report.style import (
    BLUE,
    DOTS,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    Drawing,
    empty_panel,
    legend_below,
    nothing_to_draw,
    panel_per,
)

NO_POINTS = "Too few significant swaps or trained probes to draw this."
SHIFT_AXIS = "natural logarithm of the difference in centipawns"
GROUP_COLOURS = {
    "other": GREY,
    "left ear": BLUE,
    "right ear": ORANGE,
    "greedy line": GREEN,
    "branch line": PINK,
}
IN_WORDS = {
    "mine": "side to move",
    "yours": "opponent",
    "left": "left ear",
    "right": "right ear",
}
PIECES = list(map(chess.piece_name, chess.PIECE_TYPES))


def per_charge_mode(table: pd.DataFrame, panel: Callable[[Axes, pd.DataFrame], None]) -> Drawing:
    """The same panel for each charge mode, side by side."""
    if table.empty:
        return nothing_to_draw(NO_POINTS)
    figure, parts = panel_per(table, "charge_mode", (4.6, 4))
    for mode, part, ax in parts:
        panel(ax, part)
        ax.set_title(f"{mode} charge")
    legend_below(figure)
    return figure


def group_of(table: pd.DataFrame) -> "pd.Series[str]":
    """Each vector's key in `GROUP_COLOURS`."""
    ear = (table["ear"] + " ear").where(table["ear"] != "", "other")
    return ear.mask(table["line"].astype(bool), table["residual"] + " line")


def greedy_branch_panel(ax: Axes, table: pd.DataFrame) -> None:
    """Each point's mean coupling: its branch q against its greedy q."""
    points = table.pivot(index=["game", "step"], columns="residual", values="mean_coupling")
    _against(ax, points["greedy"], points["branch"], _on_line(table), ("greedy q", "branch q"))


def delta_panel(ax: Axes, table: pd.DataFrame) -> None:
    """Each point's mean coupling: its Δq against its Δy."""
    points = table[table["residual"] == "greedy"].set_index(["game", "step"])
    _against(ax, points["delta_y"], points["delta_q"], _on_line(table), ("Δy", "Δq"))


def piece_panel(ax: Axes, table: pd.DataFrame) -> None:
    """The coupling of Δq to each piece, by owner."""
    _intervals(ax, table, "piece", "coupling", "owner", PIECES, {"mine": BLUE, "yours": ORANGE})
    ax.set(ylabel="mean coupling of Δq")


def ear_panel(ax: Axes, table: pd.DataFrame) -> None:
    """Each board file's share of the two ears."""
    if table.empty:
        empty_panel(ax, "no ears found")
    else:
        _intervals(
            ax, table, "file", "share", "ear", chess.FILE_NAMES, {"left": BLUE, "right": ORANGE}
        )
        ax.set(xlabel="file of the most coupled probe", ylabel="share of the ear's vectors")


def _on_line(table: pd.DataFrame) -> "pd.Series[bool]":
    return table["line"].astype(bool).groupby([table["game"], table["step"]]).any()


def _against(
    ax: Axes,
    x: "pd.Series[float]",
    y: "pd.Series[float]",
    on_line: "pd.Series[bool]",
    labels: tuple[str, str],
) -> None:
    sns.scatterplot(x=x.to_numpy(), y=y.to_numpy(), ax=ax, **DOTS)
    if on_line.any():
        chosen = on_line.reindex(x.index).to_numpy()
        sns.scatterplot(
            x=x[chosen].to_numpy(),
            y=y[chosen].to_numpy(),
            color=ORANGE,
            label="line points",
            ax=ax,
            **DOTS,
        )
    ax.axline((x.mean(), x.mean()), slope=1, color="0.5", linestyle=":", label="equal")
    ax.locator_params(nbins=5)
    ax.set(xlabel=f"mean coupling of {labels[0]}", ylabel=f"mean coupling of {labels[1]}")


def _intervals(
    ax: Axes,
    table: pd.DataFrame,
    x: str,
    y: str,
    hue: str,
    order: list[str],
    colours: dict[str, object],
) -> None:
    for (name, colour), offset, marker in zip(colours.items(), (-0.15, 0.15), "os", strict=True):
        part = table[table[hue] == name].set_index(x).reindex(order)
        places = np.arange(len(order)) + offset
        ax.vlines(places, part["low"], part["high"], color=colour)
        ax.plot(places, part[y], marker, color=colour, label=IN_WORDS[name])
    ax.set_xticks(range(len(order)), order)
