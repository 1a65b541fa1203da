"""A token's cosine with each first-letter probe.

Example tokens against the 26 first-letter probes, before and after their own first letter's
direction is removed. By the cosine rule, the highest bar is the letter that the probes read. Each
probe's bias is folded into its weights.
"""

import pandas as pd
import pyarrow as pa
import seaborn as sns

from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import Drawing, legend_below, literal, nothing_to_draw, panels
from tokengeo.store.outputs import INTEGER, TEXT, Column
from tokengeo.studies.spelling.analysis.results import SpellingResults
from tokengeo.studies.spelling.lexicon import cosines
from tokengeo.studies.spelling.outputs import TOKEN_TEXT
from tokengeo.studies.spelling.tokens import LETTERS

COLUMNS = (
    TOKEN_TEXT,
    Column("k", INTEGER, "0 as it is, or 1 with its first letter projected out"),
    Column("letter", TEXT, "The probe's letter"),
    Column("cosine", pa.float32(), "Between the embedding and that probe"),
)


def rows(results: SpellingResults) -> pd.DataFrame:
    lexicon, roman = results.lexicon, results.roman
    examples = roman[roman["text"].isin(results.examples)]
    lines = []
    for token, text, own_letter in examples[["token", "text", "first_letter"]].to_numpy():
        for k in (0, 1):
            vector = results.editor.apply(lexicon.vector(token), token, "pushback", k, own_letter)
            (found,) = cosines(vector[None], lexicon.folded_weights)
            lines += [
                (text, k, letter, cosine) for letter, cosine in zip(LETTERS, found, strict=True)
            ]
    return pd.DataFrame(lines, columns=[column.name for column in COLUMNS])


def draw(table: pd.DataFrame) -> Drawing:
    if table.empty:
        return nothing_to_draw("None of spelling.examples is one all-Roman token.")
    groups = table.groupby("text", sort=False)
    figure, axes = panels(groups.ngroups, 1, (7, 2.2))
    for (text, part), ax in zip(groups, axes[:, 0], strict=True):
        named = part.assign(
            k=part["k"].map({0: "as it is", 1: "without its first letter's direction (k = 1)"})
        )
        sns.barplot(named, x="letter", y="cosine", hue="k", ax=ax)
        ax.set(title=literal(str(text)), xlabel="")
    legend_below(figure)
    return figure


FIGURE = Figure(place=60, table=Computed(rows, COLUMNS), draw=draw)
