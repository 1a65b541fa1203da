"""Do the two ears point to different files of the board?

The paper's figure 6. For the vectors of each ear, the share whose most coupled probe is for a
square on each file, a to h. The 95% intervals treat vectors as independent, which they are not, and
any two directions favour different probes. C5 allows for both.
"""

import pandas as pd

from tokengeo.report.figure import Figure
from tokengeo.report.style import Drawing, legend_below, nothing_to_draw, panels
from tokengeo.studies.chess.claims.outputs import EAR_FILES
from tokengeo.studies.chess.figures.panels import ear_panel


def draw(table: pd.DataFrame) -> Drawing:
    if table.empty:
        return nothing_to_draw("No ears were found.")
    modes = table.groupby("charge_mode", sort=False)
    figure, axes = panels(modes.ngroups, 2, (4.6, 3.2))
    for (mode, part), row in zip(modes, axes, strict=True):
        for residual, ax in zip(("greedy", "branch"), row, strict=True):
            ear_panel(ax, part[part["residual"] == residual])
            ax.set_title(f"{residual} q, {mode} charge")
    legend_below(figure)
    return figure


FIGURE: Figure[None] = Figure(place=90, table=EAR_FILES, draw=draw)
