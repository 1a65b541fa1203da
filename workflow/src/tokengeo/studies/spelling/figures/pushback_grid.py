"""The first letter that the model names under pushback.

Each row is a token, whose embedding is pushed further back from its first-letter probe from left to
right. Blue is the right letter and orange a wrong one. A dot is an output that is not a letter.
"""

import numpy as np
import pandas as pd
import seaborn as sns

from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import BLUE, ORANGE, Drawing, literal, panels
from tokengeo.store.outputs import FLAG, FLOAT, TEXT, Column
from tokengeo.studies.spelling.analysis.results import SpellingResults
from tokengeo.studies.spelling.outputs import TOKEN_TEXT
from tokengeo.studies.spelling.switches import letter_name

SHOWN_TOKENS = 24
COLUMNS = (
    TOKEN_TEXT,
    Column("k", FLOAT, "Strength of the pushback"),
    Column("said", TEXT, "The letter that the prompt names, or a dot"),
    Column("right", FLAG, "Whether that is the token's first letter"),
)


def rows(results: SpellingResults) -> pd.DataFrame:
    grid = results.grids["prompt", "pushback"]
    texts, right = grid.tokens["text"].tolist(), ~grid.wrong
    shown = np.unique(np.linspace(0, len(grid.tokens) - 1, SHOWN_TOKENS).astype(int))
    lines = [
        (texts[row], k, letter_name(grid.predicted[row, column]), right[row, column])
        for row in shown
        for column, k in enumerate(grid.ks)
    ]
    return pd.DataFrame(lines, columns=[column.name for column in COLUMNS])


def draw(table: pd.DataFrame) -> Drawing:
    figure, axes = panels(1, 1, (6.4, 5.6))
    table = table.assign(text=table["text"].map(literal), k=table["k"].map("{:g}".format))
    said = table.pivot_table("said", "text", "k", aggfunc="first", sort=False)
    right = table.pivot_table("right", "text", "k", aggfunc="first", sort=False)
    colours = [sns.light_palette(colour)[2] for colour in (ORANGE, BLUE)]
    sns.heatmap(
        right.astype(float),
        annot=said,
        fmt="",
        cmap=colours,
        vmin=0,
        vmax=1,
        cbar=False,
        linewidths=1,
        yticklabels=True,
        ax=axes[0, 0],
    )
    axes[0, 0].set(xlabel="pushback k", ylabel="")
    return figure


FIGURE = Figure(place=100, table=Computed(rows, COLUMNS), draw=draw)
