"""Does the change in q follow the change in the residual?

The paper's figure 7b. Each dot is a significant swap: how strongly the branch-minus-greedy
difference of q couples to the probes on average, against the same for the residual y. On the dotted
line the two are equal. C8 asks whether, at the line points, Δq couples strongly even where Δy does
not.
"""

from functools import partial

from tokengeo.report.figure import Figure
from tokengeo.studies.chess.claims.outputs import DELTA_COUPLINGS
from tokengeo.studies.chess.figures.panels import delta_panel, per_charge_mode

draw = partial(per_charge_mode, panel=delta_panel)
FIGURE: Figure[None] = Figure(place=100, table=DELTA_COUPLINGS, draw=draw)
