"""Which letter is named in place of the first?

Where in the token the wrong letter first occurs, for the model when asked (top) and for the probes
(bottom). The post finds that it is mostly the second. The diamonds are the control: the same
answers shuffled among tokens with the same first letter. In a small sample many tokens can only
keep their own, which pulls the control towards the bars.
"""

import numpy as np
import pandas as pd

from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import BLUE, ORANGE, Drawing, legend_below, panels
from tokengeo.store.outputs import FLOAT, INTEGER, TEXT, Column
from tokengeo.studies.spelling.analysis.grids import METHODS, SHOWN_K
from tokengeo.studies.spelling.analysis.results import SpellingResults
from tokengeo.studies.spelling.figures._panels import METHOD
from tokengeo.studies.spelling.switches import switch_places

COLUMNS = (
    Column("place", TEXT, "Where the named letter first occurs, `absent`, or `no letter`"),
    Column("tokens", INTEGER, "Tokens that are wrong at this moment"),
    Column("share", FLOAT, "Share of them with that place"),
    Column("shuffled", FLOAT, "The share expected of shuffled predictions"),
    METHOD,
    Column("moment", TEXT, "`first switch`, or such as `k = 2`"),
)


def rows(results: SpellingResults) -> pd.DataFrame:
    parts = []
    for method in METHODS:
        grid = results.grids[method, "pushback"]
        moments = {"first switch": grid.first_switches().dropna(subset=["k"])}
        for column in np.flatnonzero(np.isin(grid.ks, SHOWN_K)):
            predictions = grid.tokens.assign(predicted=grid.predicted[:, column])
            moments[f"k = {grid.ks[column]:g}"] = predictions.loc[grid.wrong[:, column]]
        for moment, wrong in moments.items():
            parts.append(switch_places(wrong).assign(method=method, moment=moment))
    return pd.concat(parts, ignore_index=True)


def draw(table: pd.DataFrame) -> Drawing:
    moments = table["moment"].unique().tolist()
    figure, axes = panels(2, len(moments), (3.4, 3.1), share=True)
    for method, row in zip(table["method"].unique(), axes, strict=True):
        for moment, ax in zip(moments, row, strict=True):
            part = table[(table["method"] == method) & (table["moment"] == moment)]
            ax.bar(part["place"], part["share"].fillna(0), color=BLUE, label="observed")
            ax.plot(
                part["place"], part["shuffled"], "D", color=ORANGE, markersize=5, label="shuffled"
            )
            ax.set_title(f"{method}, {moment} (n = {part['tokens'].head(1).sum():,})", size=11)
            ax.tick_params("x", rotation=90)
        row[0].set_ylabel("share")
    legend_below(figure, axes[0, 0], columns=2)
    return figure


FIGURE = Figure(place=120, table=Computed(rows, COLUMNS), draw=draw)
