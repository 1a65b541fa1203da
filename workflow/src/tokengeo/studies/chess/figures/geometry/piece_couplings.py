"""Does the change in q couple more to valuable pieces?

The paper's figure 8b. The mean coupling of Δq, the branch-minus-greedy difference of q, to each
piece's probes, with 95% intervals over games and probes. C7 measures a rise or a fall with the
piece's value, at the line points.
"""

import pandas as pd

from tokengeo.report.figure import Figure
from tokengeo.report.style import Drawing, empty_panel, legend_below, nothing_to_draw, panels
from tokengeo.studies.chess.claims.outputs import PIECE_COUPLINGS
from tokengeo.studies.chess.figures.panels import NO_POINTS, piece_panel

OF_LINE_POINTS = {"line_coupling": "coupling", "line_low": "low", "line_high": "high"}


def draw(table: pd.DataFrame) -> Drawing:
    if table.empty:
        return nothing_to_draw(NO_POINTS)
    modes = table.groupby("charge_mode", sort=False)
    figure, axes = panels(modes.ngroups, 2, (5, 3))
    for (mode, part), (left, right) in zip(modes, axes, strict=True):
        on_lines = part[["owner", "piece", *OF_LINE_POINTS]].rename(columns=OF_LINE_POINTS)
        if on_lines["coupling"].notna().any():
            piece_panel(left, on_lines)
        else:
            empty_panel(left, "no lines found")
        piece_panel(right, part)
        left.set_title(f"line points, {mode} charge")
        right.set_title(f"all points, {mode} charge")
    legend_below(figure)
    return figure


FIGURE: Figure[None] = Figure(place=120, table=PIECE_COUPLINGS, draw=draw)
