"""The ears and lines of q in three dimensions.

The paper's figure 7a: each q on its first three principal components. Ears and lines come from a
fixed rule, unless the config gives regions, and there may be none. The axes are in units of the
largest rotation angle.
"""

import pandas as pd

from tokengeo.report.figure import Figure
from tokengeo.report.style import DOTS, Drawing, legend_below, nothing_to_draw, panel_per
from tokengeo.studies.chess.claims.outputs import Q_PCA3
from tokengeo.studies.chess.figures.panels import GROUP_COLOURS, NO_POINTS, group_of


def draw(table: pd.DataFrame) -> Drawing:
    if table.empty:
        return nothing_to_draw(NO_POINTS)
    figure, parts = panel_per(table, "charge_mode", (5, 4.6))
    figure.subtitle = "PC: principal component"
    for mode, part, flat in parts:
        ax = figure.add_subplot(flat.get_subplotspec(), projection="3d")
        flat.remove()
        for name, members in part.groupby(group_of(part)):
            ax.scatter(
                *members[["pc1", "pc2", "pc3"]].to_numpy().T,
                color=GROUP_COLOURS[str(name)],
                label=name,
                **DOTS,
            )
        ax.set(xlabel="PC 1", ylabel="PC 2", zlabel="PC 3", title=f"{mode} charge")
        ax.yaxis.labelpad = ax.zaxis.labelpad = 10
        ax.set_box_aspect(None, zoom=0.85)
        ax.tick_params(labelsize=8)
        ax.locator_params(nbins=4)
    legend_below(figure)
    return figure


FIGURE: Figure[None] = Figure(place=80, table=Q_PCA3, draw=draw)
