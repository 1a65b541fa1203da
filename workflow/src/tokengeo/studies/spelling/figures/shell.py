"""Do the embeddings lie in a thin shell?

Each token embedding's distance to the centroid, the mean of them all. A narrow peak is a shell. The
post finds one for GPT-J: mean 1.0028, range 0.0617 to 1.3086.
"""

import pandas as pd
import seaborn as sns

from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import Drawing, panels
from tokengeo.studies.spelling.analysis.results import SpellingResults
from tokengeo.studies.spelling.outputs import DISTANCE, TOKEN

COLUMNS = (TOKEN, DISTANCE)


def rows(results: SpellingResults) -> pd.DataFrame:
    return results.lexicon.tokens[["token", "distance"]]


def draw(table: pd.DataFrame) -> Drawing:
    figure, axes = panels(1, 1, (6.4, 3.4))
    figure.subtitle = f"{len(table):,} tokens"
    sns.histplot(table, x="distance", bins=80, element="step", ax=axes[0, 0])
    axes[0, 0].set(xlabel="distance to the centroid", ylabel="tokens", yscale="log")
    return figure


FIGURE = Figure(place=10, table=Computed(rows, COLUMNS), draw=draw)
