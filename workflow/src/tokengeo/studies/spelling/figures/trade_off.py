"""Can an edit change the letter and keep the meaning?

Each line follows one edit from none (top left) to its largest size, with a mark at each size. An
edit that changed only the letter would reach the top right. The words were chosen, as in the post,
because pushback changes their letter, which favours pushback here.
"""

import pandas as pd

from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import Drawing, legend_below, panels
from tokengeo.store.outputs import FLOAT, Column
from tokengeo.studies.spelling.analysis.results import SpellingResults
from tokengeo.studies.spelling.figures._panels import EDIT_STYLES, similarity_floor
from tokengeo.studies.spelling.outputs import AMOUNT, DISTANCE, EDIT

COLUMNS = (
    EDIT,
    AMOUNT,
    Column("letter_changed", FLOAT, "Share of words whose letter changed"),
    Column("similarity", FLOAT, "Mean cosine with the unedited definition"),
    Column("similarity_to_other", FLOAT, "Mean cosine with another word's"),
    Column("distance", DISTANCE.type, "Mean distance to the centroid"),
)


def rows(results: SpellingResults) -> pd.DataFrame:
    measures = ["letter_changed", "similarity", "similarity_to_other", "distance"]
    return (
        results.edited_words.groupby(["edit", "amount"], sort=False)[measures].mean().reset_index()
    )


def draw(table: pd.DataFrame) -> Drawing:
    figure, axes = panels(1, 1, (7.4, 5))
    ax = axes[0, 0]
    for edit, style in EDIT_STYLES.items():
        if edit in table["edit"].to_numpy():
            part = table[table["edit"].isin(["none", edit])].sort_values("amount")
            ax.plot(
                part["letter_changed"],
                part["similarity"],
                color=style.colour,
                marker=style.marker,
                label=style.name,
            )
    similarity_floor(ax, table)
    ax.set(
        xlabel="share whose first letter changed",
        ylabel="similarity to the unedited definition",
        xlim=(-0.03, 1.03),
    )
    legend_below(figure)
    return figure


FIGURE = Figure(place=170, table=Computed(rows, COLUMNS), draw=draw)
