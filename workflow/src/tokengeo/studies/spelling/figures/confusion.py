"""Who knows the first letter: the probes or the model?

Counts of tokens, by whether the probes read their first letter rightly and whether the model names
it when asked, after two examples. The probes' letter is the one nearest by cosine (left) or with
the greatest output (right). Training tokens are included, as in the post.
"""

import pandas as pd

from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import Drawing, panels
from tokengeo.store.outputs import FLAG, Column
from tokengeo.studies.spelling.analysis.results import SpellingResults
from tokengeo.studies.spelling.figures._panels import METHOD_TITLES, two_by_two
from tokengeo.studies.spelling.outputs import TOKEN

COLUMNS = (
    Column("said", FLAG, "Whether the prompt names the first letter"),
    Column("by_cosine", FLAG, "Whether the probes do, by the cosine rule"),
    Column("by_logit", FLAG, "Whether they do by the logit rule"),
    TOKEN,
)


def rows(results: SpellingResults) -> pd.DataFrame:
    unedited = results.trials[results.trials["edit"] == "none"]
    right = unedited[["said", "by_cosine", "by_logit"]].eq(unedited["first_letter"], axis=0)
    return right.assign(token=unedited["token"])


def draw(table: pd.DataFrame) -> Drawing:
    figure, axes = panels(1, 2, (3.4, 2.6))
    rules = {"cosine": "cosine", "logit": "output"}
    for ax, (rule, reading) in zip(axes[0], rules.items(), strict=True):
        two_by_two(ax, table[f"by_{rule}"], table["said"], ["right", "wrong"])
        ax.set(xlabel=METHOD_TITLES["prompt"], ylabel=f"the probes, by {reading}")
    return figure


FIGURE = Figure(place=70, table=Computed(rows, COLUMNS), draw=draw)
