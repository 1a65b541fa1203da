"""What else probes read from an embedding.

Linear probes for other properties of a token, beside the same probes on random embeddings. Each dot
is one class, such as the tokens that end in E, and the dotted line is chance. First phonemes come
from the pronouncing dictionary CMUdict, for the tokens that it lists.
"""

import pandas as pd
import seaborn as sns

from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import Drawing, legend_below, panels
from tokengeo.studies.spelling.analysis.results import LETTER_PROPERTIES, SpellingResults
from tokengeo.studies.spelling.figures._panels import PROBE_COLOURS, PROBE_NAMES
from tokengeo.studies.spelling.outputs import SCORE_COLUMNS


def rows(results: SpellingResults) -> pd.DataFrame:
    return results.scores[~results.scores["property"].isin(LETTER_PROPERTIES)]


def draw(table: pd.DataFrame) -> Drawing:
    figure, axes = panels(1, 1, (6.8, 5))
    held_out, ax = table[table["tokens"] == "held_out"], axes[0, 0]
    sns.stripplot(
        held_out.assign(probe=held_out["probe"].map(PROBE_NAMES)),
        x="balanced_accuracy",
        y="property",
        hue="probe",
        palette=PROBE_COLOURS,
        dodge=True,
        jitter=False,
        alpha=0.6,
        ax=ax,
    )
    ax.axvline(0.5, color="0.6", linestyle=":")
    ax.set(xlabel="accuracy on held-out words (0.5 is chance)", ylabel="")
    legend_below(figure)
    return figure


FIGURE = Figure(place=30, table=Computed(rows, SCORE_COLUMNS), draw=draw)
