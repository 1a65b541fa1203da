"""The paper's figure 7b: each point's mean coupling for the branch-minus-greedy difference of q,
and of the residual itself. C8 asks whether Δq's is large where Δy's is small, at the line points.
"""

from functools import partial

from tokengeo.report.figure import Figure
from tokengeo.studies.chess.claims.outputs import DELTA_COUPLINGS
from tokengeo.studies.chess.figures.panels import delta_panel, per_charge_mode

TITLE = "Mean coupling of Δq and of Δy (dotted: equal)"
draw = partial(per_charge_mode, title=TITLE, panel=delta_panel)
FIGURE: Figure[None] = Figure(place=100, table=DELTA_COUPLINGS, draw=draw)
