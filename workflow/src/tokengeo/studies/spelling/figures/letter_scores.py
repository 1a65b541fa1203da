"""How well probes read each letter from an embedding.

Linear probes, beside a small neural network and beside linear probes on random embeddings. The
score, F1, is 1 if a probe finds every token with the letter and no other. Left: held-out words,
where tokens with and without the letter count equally, so that guessing scores about 0.5, and
always saying yes 0.67. Right: every token, training ones included, as the post scores them.
"""

import pandas as pd
import seaborn as sns

from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import Drawing, legend_below, panels
from tokengeo.studies.spelling.analysis.results import LETTER_PROPERTIES, SpellingResults
from tokengeo.studies.spelling.figures._panels import PROBE_COLOURS, PROBE_NAMES, PROPERTY_TITLES
from tokengeo.studies.spelling.outputs import SCORE_COLUMNS


def rows(results: SpellingResults) -> pd.DataFrame:
    return results.scores[results.scores["property"].isin(LETTER_PROPERTIES)]


def draw(table: pd.DataFrame) -> Drawing:
    figure, axes = panels(2, 2, (5.6, 2.8))
    views = [("held_out", "balanced_f1", "held-out words"), ("all", "f1", "all tokens")]
    table = table.assign(probe=table["probe"].map(PROBE_NAMES))
    markers = dict(zip(PROBE_NAMES.values(), "o^X", strict=True))
    for row, (name, title) in zip(axes, PROPERTY_TITLES.items(), strict=True):
        for ax, (scope, measure, label) in zip(row, views, strict=True):
            part = table[(table["property"] == name) & (table["tokens"] == scope)]
            sns.scatterplot(
                part,
                x="label",
                y=measure,
                hue="probe",
                style="probe",
                palette=PROBE_COLOURS,
                markers=markers,
                ax=ax,
            )
            ax.set(title=f"{title}: {label}", xlabel="", ylabel="", ylim=(-0.03, 1.03))
        row[0].set_ylabel("F1 (1 is perfect)")
    legend_below(figure)
    return figure


FIGURE = Figure(place=20, table=Computed(rows, SCORE_COLUMNS), draw=draw)
