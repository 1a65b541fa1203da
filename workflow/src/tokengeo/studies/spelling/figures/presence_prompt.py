"""Can the model say whether a token contains a letter?

Counts of its answers to a yes/no prompt with two examples. It says yes if all spellings of yes
together are likelier than those of no. Half of the letters asked about are present, so guessing
gets half right.
"""

import pandas as pd

from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import Drawing, panels
from tokengeo.store.outputs import FLAG, Column
from tokengeo.studies.spelling.analysis.results import SpellingResults
from tokengeo.studies.spelling.figures._panels import two_by_two
from tokengeo.studies.spelling.outputs import PRESENCE_TRIALS

COLUMNS = (*PRESENCE_TRIALS.columns, Column("says_yes", FLAG, "Whether yes is likelier than no"))


def rows(results: SpellingResults) -> pd.DataFrame:
    presence = results.job.table(PRESENCE_TRIALS).sort_values("trial")
    return presence.assign(says_yes=presence["p_yes"] > presence["p_no"])


def draw(table: pd.DataFrame) -> Drawing:
    figure, axes = panels(1, 1, (4.4, 2.6))
    two_by_two(axes[0, 0], table["present"], table["says_yes"], ["yes", "no"])
    axes[0, 0].set(xlabel="the model's answer", ylabel="the true answer")
    return figure


FIGURE = Figure(place=80, table=Computed(rows, COLUMNS), draw=draw)
