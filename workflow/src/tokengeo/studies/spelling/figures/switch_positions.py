"""Which letter is named in place of the first?

Where in the token the wrong letter first occurs, for the model when asked (top) and for the probes
(bottom). The post finds that it tends to be the second. The diamonds are the control: the same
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
from tokengeo.studies.spelling.figures._panels import METHOD, METHOD_TITLES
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
    tried = table["moment"].unique()
    moments = [each for each in ("first switch", *(f"k = {k:g}" for k in SHOWN_K)) if each in tried]
    figure, axes = panels(2, len(moments), (max(2.7, 7 / len(moments)), 2.9), share=True)
    for method, row in zip(METHODS, axes, strict=True):
        for moment, ax in zip(moments, row, strict=True):
            part = table[(table["method"] == method) & (table["moment"] == moment)]
            ax.bar(part["place"], part["share"].fillna(0), color=BLUE, label="observed")
            control = {"color": ORANGE, "markersize": 5, "label": "shuffled control"}
            ax.plot(part["place"], part["shuffled"], "D", **control)
            count = f"{part['tokens'].iloc[0]:,} tokens" if len(part) else "not tried"
            ax.set_title(f"{moment}: {count}", size=11)
        row[0].set_ylabel(f"{METHOD_TITLES[method]}:\nshare of wrong letters", size=10)
    for ax in axes[-1]:
        ax.set_xlabel("place in the token")
        for words in ax.get_xticklabels()[-2:]:
            words.set_rotation(90)
    legend_below(figure)
    return figure


FIGURE = Figure(place=120, table=Computed(rows, COLUMNS), draw=draw)
