"""How the model spells a token, letter by letter.

Each path from the left is a spelling to which the model, after two examples, gives at least 2%
probability. A thicker line is likelier, and a square ends a spelling. Up to five letters are
followed at each step.
"""

import numpy as np
import pandas as pd

from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import BLUE, Drawing, literal, nothing_to_draw, panels
from tokengeo.studies.spelling.analysis.results import SpellingResults
from tokengeo.studies.spelling.outputs import TREES


def rows(results: SpellingResults) -> pd.DataFrame:
    return results.job.table(TREES)


def draw(table: pd.DataFrame) -> Drawing:
    if table.empty:
        return nothing_to_draw("No spelling is likely enough to draw.")
    groups = table.groupby("text", sort=False)
    figure, axes = panels(groups.ngroups, 1, (8, 2.6))
    for (text, tree), ax in zip(groups, axes[:, 0], strict=True):
        chances = dict(zip(tree["path"], tree["probability"], strict=True))
        leaves = sorted(p for p in chances if not any(other[:-1] == p for other in chances))
        # A node is level with the middle of the leaves below it.
        height = {
            path: -np.mean([i for i, leaf in enumerate(leaves) if leaf.startswith(path)])
            for path in ["", *chances]
        }
        for path, chance in chances.items():
            x, y = [len(path) - 1, len(path)], [height[path[:-1]], height[path]]
            ax.plot(
                x, y, color=BLUE, alpha=0.6, linewidth=0.5 + 10 * chance, solid_capstyle="round"
            )
            box = {"boxstyle": "circle,pad=0.15", "facecolor": "white", "edgecolor": "none"}
            ax.text(
                x[1], y[1], path[-1].replace(".", "∎"), ha="center", va="center", size=10, bbox=box
            )
        ax.set(
            title=literal(str(text)),
            xlim=(-0.2, table["path"].str.len().max() + 0.5),
            ylim=(0.4 - len(leaves), 0.6),
        )
        ax.set_axis_off()
    return figure


FIGURE = Figure(place=90, table=Computed(rows, TREES.columns), draw=draw)
