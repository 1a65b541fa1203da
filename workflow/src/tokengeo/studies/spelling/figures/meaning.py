"""Does an edited word keep its meaning?

The model defines a word before and after its embedding is edited. Similarity is the cosine between
sentence embeddings of the two definitions: 1 if they are the same, and at the dotted line no closer
than another word's. Left: pushback. Middle: adding another letter's probe. Right: all edits, by how
far from the centroid they leave the embedding.
"""

import pandas as pd

from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import Drawing, legend_below, panels
from tokengeo.store.outputs import FLAG, Column
from tokengeo.studies.spelling.analysis.results import SpellingResults
from tokengeo.studies.spelling.figures._panels import (
    class_gap_axis,
    edit_lines,
    log_x,
    similarity_floor,
)
from tokengeo.studies.spelling.outputs import DEFINITIONS

COLUMNS = (
    *DEFINITIONS.columns,
    Column("letter_changed", FLAG, "Whether the edit changed the letter that is said"),
)


def rows(results: SpellingResults) -> pd.DataFrame:
    return results.edited_words


def draw(table: pd.DataFrame) -> Drawing:
    figure, axes = panels(1, 3, (3.9, 4.4))
    pushed, added, by_distance = axes[0]
    edit_lines(pushed, table[table["edit"].str.contains("pushback")], "amount", "similarity")
    pushed.set(xlabel="pushback k", ylabel="similarity of the definitions")
    log_x(pushed)
    edit_lines(added, table[table["edit"].str.startswith("add")], "amount", "similarity")
    added.set(xlabel="size of the addition")
    for ax, edit in ((pushed, "pushback"), (added, "add_equal")):
        own = table[table["edit"] == edit]
        class_gap_axis(ax, (own["gap_share"] / own["amount"]).mean())
    centred = table.assign(distance=table.groupby(["edit", "amount"])["distance"].transform("mean"))
    edit_lines(by_distance, centred, "distance", "similarity")
    by_distance.set(xlabel="mean distance to the centroid")
    log_x(by_distance)
    for ax in axes[0]:
        similarity_floor(ax, table)
    legend_below(figure)
    return figure


FIGURE = Figure(place=150, table=Computed(rows, COLUMNS), draw=draw)
