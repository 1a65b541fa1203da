"""Does adding a letter's probe make the model name that letter?

Another letter's first-letter probe is added to a token's embedding, and the model is asked how the
token starts. Left: how often it names the added letter, by the size of the addition, beside a
random direction. Right: the same for each letter. The probes are added either at their own unequal
lengths or all at one length.
"""

import pandas as pd
import seaborn as sns

from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import Drawing, legend_below, panels
from tokengeo.store.outputs import FLAG, Column
from tokengeo.studies.spelling.analysis.results import SpellingResults
from tokengeo.studies.spelling.edits import ADDITIONS
from tokengeo.studies.spelling.figures._panels import EDIT_STYLES, class_gap_axis, edit_lines
from tokengeo.studies.spelling.outputs import LETTER_TRIALS

COLUMNS = (
    *LETTER_TRIALS.columns,
    Column("installed", FLAG, "Whether the prompt names the added letter"),
)


def rows(results: SpellingResults) -> pd.DataFrame:
    added = results.trials[results.trials["edit"].isin(ADDITIONS)]
    return added.assign(installed=added["said"] == added["letter"])


def draw(table: pd.DataFrame) -> Drawing:
    figure, axes = panels(1, 2, (5.4, 4))
    by_size, by_letter = axes[0]
    edit_lines(by_size, table, "amount", "installed")
    by_size.set(
        xlabel="size, as a share of the mean distance to the centroid",
        ylabel="share that get that letter",
        ylim=(-0.02, 1.02),
    )
    equal = table[table["edit"] == "add_equal"]
    class_gap_axis(by_size, (equal["gap_share"] / equal["amount"]).mean())
    probed = table[table["edit"] != "add_random"].sort_values("letter")
    palette = {edit: EDIT_STYLES[edit].colour for edit in ("add_raw", "add_equal")}
    sns.barplot(
        probed,
        x="letter",
        y="installed",
        hue="edit",
        palette=palette,
        errorbar=None,
        legend=False,
        ax=by_letter,
    )
    by_letter.set(xlabel="added letter, over all sizes", ylabel="", ylim=(0, 1.02))
    legend_below(figure)
    return figure


FIGURE = Figure(place=140, table=Computed(rows, COLUMNS), draw=draw)
