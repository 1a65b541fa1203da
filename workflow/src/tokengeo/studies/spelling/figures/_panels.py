"""What several spelling figures share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator
from matplotlib.typing import ColorType

from tokengeo.report.style import BLUE, GREEN, GREY, ORANGE, PINK
from tokengeo.store.outputs import TEXT, Column


@dataclass(frozen=True)
class EditStyle:
    """How one kind of edit looks in every figure."""

    name: str
    colour: ColorType
    marker: str


EDIT_STYLES = {
    "pushback": EditStyle("pushback", BLUE, "o"),
    "other_pushback": EditStyle("as far as pushback, along another letter's probe", PINK, "s"),
    "random_pushback": EditStyle("as far as pushback, at random", GREY, "X"),
    "add_raw": EditStyle("addition, at each probe's own length", GREEN, "v"),
    "add_equal": EditStyle("addition, at one length", ORANGE, "^"),
    "add_random": EditStyle("as far as addition, at random", "0.25", "P"),
}
PROBE_NAMES = {
    "linear": "linear probe",
    "mlp": "small neural network",
    "random": "linear probe on random embeddings",
}
PROBE_COLOURS = dict(zip(PROBE_NAMES.values(), (BLUE, ORANGE, GREY), strict=True))
PROPERTY_TITLES = {"presence": "a letter in any place", "first letter": "first letter"}
METHOD_TITLES = {"prompt": "the model, when asked", "probe": "the probes"}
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
        top: Any = ax.secondary_xaxis("top", functions=scales)
        top.set_xlabel("mean length of the edit, in class gaps", size=10, color="0.3")
        top.tick_params(labelsize=10, labelcolor="0.3")
        if ax.get_xscale() == "log":
            log_x(top)


def log_x(ax: Axes) -> None:
    """A logarithmic x axis with plain numbers, since powers of ten crowd a narrow range."""
    ax.set_xscale("log")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_locator(NullLocator())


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
