"""The paper's figure 6: the file of each vector's most coupled probe, by ear. These intervals treat
vectors as independent, which they are not, and any probes differ between two directions: see C5.
"""

import pandas as pd

from tokengeo.report.figure import Figure
from tokengeo.report.style import Drawing, nothing_to_draw, panels
from tokengeo.studies.chess.claims.outputs import EAR_FILES
from tokengeo.studies.chess.figures.panels import ear_panel


def draw(table: pd.DataFrame) -> Drawing:
    title = "Board files of the two ears, with 95% flat-prior intervals"
    if table.empty:
        return nothing_to_draw(title, "No ears were found.")
    modes = table.groupby("charge_mode", sort=False)
    figure, axes = panels(modes.ngroups, 2, title)
    for (mode, part), row in zip(modes, axes, strict=True):
        for residual, ax in zip(("greedy", "branch"), row, strict=True):
            ear_panel(ax, part[part["residual"] == residual])
            ax.set_title(f"{residual} q, {mode} charge")
    return figure


FIGURE: Figure[None] = Figure(place=90, table=EAR_FILES, draw=draw)
