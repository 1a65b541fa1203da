"""Do the tokens nearest a letter's probe begin with it?

Tokens are ranked by their cosine to a letter's first-letter probe. Blue: how many begin with that
letter before the first that does not. Grey: all that begin with it, which a perfect probe would
reach. Training tokens are included, as in the post.
"""

import numpy as np
import pandas as pd
import seaborn as sns

from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import BLUE, GREY, Drawing, legend_below, panels
from tokengeo.store.outputs import INTEGER, TEXT, Column
from tokengeo.studies.spelling.analysis.results import SpellingResults
from tokengeo.studies.spelling.edits import Vectors
from tokengeo.studies.spelling.lexicon import cosines
from tokengeo.studies.spelling.tokens import LETTERS

NEAREST = 10
COLUMNS = (
    Column("letter", TEXT, "The probe's letter"),
    Column("tokens", INTEGER, "All-Roman tokens that begin with it"),
    Column("run_length", INTEGER, "How many of the nearest do so without a break"),
    Column("nearest", TEXT, "The nearest few, separated by spaces"),
)


def rows(results: SpellingResults) -> pd.DataFrame:
    return nearest_tokens(
        results.roman, cosines(results.roman_vectors, results.lexicon.folded_weights)
    )


def nearest_tokens(roman: pd.DataFrame, similarity: Vectors) -> pd.DataFrame:
    """`similarity` is [token, letter]."""
    lines = []
    for letter, column in zip(LETTERS, similarity.T, strict=True):
        ranked = roman.iloc[np.argsort(-column, kind="stable")]
        own = (ranked["first_letter"] == letter).to_numpy()
        unbroken = np.logical_and.accumulate(own)
        nearest = " ".join(ranked["text"].head(NEAREST).str.strip())
        lines.append((letter, np.count_nonzero(own), np.count_nonzero(unbroken), nearest))
    return pd.DataFrame(lines, columns=[column.name for column in COLUMNS])


def draw(table: pd.DataFrame) -> Drawing:
    figure, axes = panels(1, 1, (8, 3.4))
    names = {
        "tokens": "all that begin with the letter",
        "run_length": "the nearest, until one does not",
    }
    long = table.rename(columns=names).melt("letter", list(names.values()))
    sns.barplot(long, x="letter", y="value", hue="variable", palette=[GREY, BLUE], ax=axes[0, 0])
    axes[0, 0].set_yscale("symlog", linthresh=1, linscale=0.3)  # a run may be 0, 2 or thousands
    axes[0, 0].yaxis.set_major_formatter("{x:,.0f}")
    axes[0, 0].set(xlabel="", ylabel="tokens", ylim=(0, 2 * table["tokens"].max()))
    legend_below(figure)
    return figure


FIGURE = Figure(place=50, table=Computed(rows, COLUMNS), draw=draw)
