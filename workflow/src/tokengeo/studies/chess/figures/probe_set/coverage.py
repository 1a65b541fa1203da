"""How many games have each piece on each square.

Each probe is for one piece on one square, and needs games in which that piece stands there. The
dots count them, apart for the games that train, validate and test it. A probe with too few training
or test games stays untrained and is left out of couplings.
"""

import numpy as np
import pandas as pd
import seaborn as sns

from tokengeo.report.figure import Figure
from tokengeo.report.style import Drawing, legend_below, panel_per
from tokengeo.studies.chess.outputs import COVERAGE


def draw(table: pd.DataFrame) -> Drawing:
    figure, parts = panel_per(table, "negatives")
    for negatives, part, ax in parts:
        ordered = part.sort_values(["train_games", "test_games"], ascending=False)
        ordered = ordered.assign(place=np.arange(1, len(part) + 1))
        splits = {f"{split}_games": split for split in ("train", "validation", "test")}
        long = ordered.rename(columns=splits).melt("place", list(splits.values()), "split")
        sns.scatterplot(long, x="place", y="value", hue="split", s=12, linewidth=0, ax=ax)
        ax.set(
            xlabel="probes, best covered first",
            ylabel="games with the piece there",
            title=f"{negatives} negatives: {part['trained'].sum()} of {len(part)} trained",
        )
    legend_below(figure)
    return figure


FIGURE: Figure[None] = Figure(place=140, table=COVERAGE, draw=draw)
