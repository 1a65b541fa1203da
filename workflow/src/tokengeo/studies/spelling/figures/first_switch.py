"""How much pushback it takes to lose the first letter.

Tokens that start out right, by the least k at which they go wrong, and coloured by the letter that
is then given. The model is asked at a few values of k, and the probes are read in steps of 0.1 up
to 10.
"""

import numpy as np
import pandas as pd
import seaborn as sns

from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    Drawing,
    empty_panel,
    legend_below,
    panels,
)
from tokengeo.store.outputs import FLOAT, TEXT, Column
from tokengeo.studies.spelling.analysis.grids import METHODS
from tokengeo.studies.spelling.analysis.results import SpellingResults
from tokengeo.studies.spelling.figures._panels import METHOD, METHOD_TITLES
from tokengeo.studies.spelling.outputs import TOKEN
from tokengeo.studies.spelling.switches import PLACES, place_codes

COLUMNS = (
    TOKEN,
    Column("k", FLOAT, "The least k at which it goes wrong; null if it never does"),
    METHOD,
    Column("place", TEXT, "Where the letter it switches to first occurs, or `never`"),
)


def rows(results: SpellingResults) -> pd.DataFrame:
    parts = []
    for method in METHODS:
        switches = results.grids[method, "pushback"].first_switches()
        codes = place_codes(switches["word"])[np.arange(len(switches)), switches["predicted"]]
        place = np.where(switches["k"].isna(), "never", np.array(PLACES)[codes])
        parts.append(switches[["token", "k"]].assign(method=method, place=place))
    return pd.concat(parts, ignore_index=True)


def draw(table: pd.DataFrame) -> Drawing:
    figure, axes = panels(1, 2, (5, 3.8))
    kinds = {
        "2": "letter 2",
        "3": "letter 3",
        "absent": "not in the token",
        "no letter": "not in the token",
    }
    palette = {
        "letter 2": BLUE,
        "letter 3": ORANGE,
        "a later letter": GREEN,
        "not in the token": GREY,
    }
    for method, ax in zip(METHODS, axes[0], strict=True):
        part = table[table["method"] == method]
        switched = part.dropna(subset=["k"]).sort_values("k")
        switched = switched.assign(to=switched["place"].map(kinds).fillna("a later letter"))
        if len(switched):
            bins = {"bins": np.arange(0.05, switched["k"].max() + 0.1, 0.1), "linewidth": 0}
            if method == "prompt":
                # Its k are unevenly spaced, so each gets a bar of its own.
                switched = switched.assign(k=switched["k"].map("{:g}".format))
                bins = {"shrink": 0.8}
            sns.histplot(
                switched,
                x="k",
                hue="to",
                hue_order=list(palette),
                palette=palette,
                multiple="stack",
                ax=ax,
                **bins,
            )
        else:
            empty_panel(ax, "no token switches")
        never = len(part) - len(switched)
        ax.set(
            title=f"{METHOD_TITLES[method]}\n{never:,} of {len(part):,} never switch",
            xlabel="least pushback k with a wrong letter",
            ylabel="tokens",
        )
    legend_below(figure)
    return figure


FIGURE = Figure(place=130, table=Computed(rows, COLUMNS), draw=draw)
