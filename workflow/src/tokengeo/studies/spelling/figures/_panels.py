"""What several spelling figures share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.typing import ColorType

from tokengeo.report.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PINK,
)
from tokengeo.store.outputs import TEXT, Column


@dataclass(frozen=True)
class EditStyle:
    """How one kind of edit looks in every figure."""

    name: str
    colour: ColorType
    marker: str


EDIT_STYLES = {
    "pushback": EditStyle("pushback", BLUE, "o"),
    "other_pushback": EditStyle("another letter's probe", PINK, "s"),
    "random_pushback": EditStyle("random, as far as pushback", GREY, "X"),
    "add_raw": EditStyle("addition, raw", GREEN, "v"),
    "add_equal": EditStyle("addition, equal norms", ORANGE, "^"),
    "add_random": EditStyle("random, as far as addition", "0.25", "P"),
}
PROBE_COLOURS = {"linear": BLUE, "mlp": ORANGE, "random": GREY}
PROPERTY_TITLES = {"presence": "letter presence", "first letter": "first letter"}
METHOD = Column("method", TEXT, "What reads the letter: `prompt` or `probe`")


def edit_lines(ax: Axes, table: pd.DataFrame, x: str, y: str, markers: bool = True) -> None:
    """The mean of y at each x, with a line per edit."""
    for edit, style in EDIT_STYLES.items():
        means = table[table["edit"] == edit].groupby(x)[y].mean()
        if len(means):
            dashes = "--" if "random" in edit else "-"
            ax.plot(
                means,
                dashes,
                color=style.colour,
                marker=style.marker if markers else None,
                markersize=5,
                label=style.name,
            )


def class_gap_axis(ax: Axes, gaps_per_unit: float) -> None:
    """Along the top, the x axis again as a mean share of the class gap."""
    if gaps_per_unit > 0:
        scales = (lambda x: np.multiply(x, gaps_per_unit), lambda x: np.divide(x, gaps_per_unit))
        ax.secondary_xaxis("top", functions=scales).set_xlabel("mean length, in class gaps")


def similarity_floor(ax: Axes, table: pd.DataFrame) -> None:
    """Mark how similar the definitions of two different words are."""
    floor = table.loc[table["edit"] == "none", "similarity_to_other"].mean()
    ax.axhline(floor, color="0.6", linestyle=":", label="another word's definition")
    ax.set_ylim(min(0, ax.get_ylim()[0]), 1.03)


def two_by_two(
    ax: Axes, rows: "pd.Series[bool]", columns: "pd.Series[bool]", names: list[str]
) -> None:
    """The counts of two flags against each other. `names` are those of true and false."""
    counts = pd.crosstab(rows, columns).reindex(
        index=[True, False], columns=[True, False], fill_value=0
    )
    sns.heatmap(
        counts,
        annot=True,
        fmt="d",
        cmap="Blues",
        vmin=0,
        cbar=False,
        xticklabels=names,
        yticklabels=names,
        ax=ax,
    )
