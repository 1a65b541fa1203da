"""Which layer holds the board best?

The accuracy of board probes at each layer, trained on a sample of the positions and scored on
validation games. The band is one standard error over the probes, and the dotted line is chance. The
best layer supplies the residual for every later stage.
"""

import pandas as pd
import seaborn as sns
from matplotlib.ticker import MaxNLocator

from tokengeo.report.figure import Figure
from tokengeo.report.style import Drawing, panels
from tokengeo.studies.chess.outputs import LAYER_SCORES


def draw(table: pd.DataFrame) -> Drawing:
    figure, axes = panels(1, 1, (6.4, 3.6))
    ax = axes[0, 0]
    sns.lineplot(table, x="layer", y="accuracy", errorbar="se", marker="o", ax=ax)
    ax.axhline(0.5, color="0.6", linestyle=":")
    ax.set(ylabel="validation accuracy")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


FIGURE: Figure[None] = Figure(place=10, table=LAYER_SCORES, draw=draw)
