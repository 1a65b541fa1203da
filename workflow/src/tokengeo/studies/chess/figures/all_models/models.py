"""The models side by side.

The paper's figure 9, with a column for each model. From the top: each q's strongest coupling to an
active and to a bulk probe; q's first two principal components; the board files that the two ears
couple to; branch q against greedy q; coupling by piece; and Δq against Δy. Each model's own figures
explain these rows.
"""

import textwrap

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from tokengeo.report.figure import Figure
from tokengeo.report.style import (
    BLUE,
    DOTS,
    ORANGE,
    Drawing,
    legend_beside,
    nothing_to_draw,
    panels,
)
from tokengeo.studies.chess.analysis.outputs import MODEL_SHEET
from tokengeo.studies.chess.figures.panels import (
    GROUP_COLOURS,
    NO_POINTS,
    delta_panel,
    ear_panel,
    greedy_branch_panel,
    group_of,
    piece_panel,
)


def draw(table: pd.DataFrame) -> Drawing:
    if table.empty:
        return nothing_to_draw(NO_POINTS)
    groups = table.groupby("model", sort=False)
    figure, axes = panels(6, groups.ngroups, (4.2 + 1.8 / groups.ngroups, 2.9))
    for (model, part), column in zip(groups, axes.T, strict=True):
        vectors, ears, pieces = (
            part[part["table"] == name] for name in ("q_pca3", "ear_files", "piece_couplings")
        )
        maxima = vectors[["max_active", "max_bulk"]].set_axis(["best active", "best bulk"], axis=1)
        sns.histplot(maxima, element="step", bins=30, palette=[BLUE, ORANGE], ax=column[0])
        name = textwrap.fill(f"{model}, {part['charge_mode'].iloc[0]} charge", 32)
        column[0].set_title(name, parse_math=False)
        column[0].set(xlabel="coupling", ylabel="q vectors")
        _pca_panel(column[1], vectors)
        ear_panel(column[2], ears[ears["residual"] == "greedy"])
        greedy_branch_panel(column[3], vectors)
        piece_panel(column[4], pieces)
        delta_panel(column[5], vectors)
    for row in axes:
        legend_beside(row)
    return figure


def _pca_panel(ax: Axes, table: pd.DataFrame) -> None:
    sns.scatterplot(
        table,
        x="pc1",
        y="pc2",
        hue=group_of(table).rename(None),
        palette=GROUP_COLOURS,
        ax=ax,
        **DOTS,
    )
    ax.set(xlabel="principal component 1", ylabel="component 2", xticks=[], yticks=[])


FIGURE: Figure[None] = Figure(place=150, table=MODEL_SHEET, draw=draw)
