"""The length of each letter's probe.

The post's appendix A: the length of each linear probe's weight vector. Lengths depend on the
optimiser and its penalty, so only their order compares with the post.
"""

import pandas as pd
import seaborn as sns

from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import BLUE, Drawing, panel_per
from tokengeo.studies.spelling.analysis.results import LETTER_PROPERTIES, SpellingResults
from tokengeo.studies.spelling.figures._panels import PROPERTY_TITLES
from tokengeo.studies.spelling.outputs import SCORE_COLUMNS


def rows(results: SpellingResults) -> pd.DataFrame:
    scores = results.scores[results.scores["property"].isin(LETTER_PROPERTIES)]
    return scores[(scores["probe"] == "linear") & (scores["tokens"] == "all")]


def draw(table: pd.DataFrame) -> Drawing:
    figure, parts = panel_per(table, "property", (5.6, 2.8))
    for name, part, ax in parts:
        sns.barplot(
            part.sort_values("norm", ascending=False), x="label", y="norm", color=BLUE, ax=ax
        )
        ax.set(title=PROPERTY_TITLES[name], xlabel="", ylabel="length")
    return figure


FIGURE = Figure(place=40, table=Computed(rows, SCORE_COLUMNS), draw=draw)
