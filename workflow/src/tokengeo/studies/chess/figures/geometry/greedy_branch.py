"""Does the branch's q couple more than the greedy one's?

The paper's figure 8a. Each dot is a significant swap: the mean coupling to all probes of its branch
q, against that of its greedy q. On the dotted line the two are equal. C6 tests whether the line
points lie above it.
"""

from functools import partial

from tokengeo.report.figure import Figure
from tokengeo.studies.chess.claims.outputs import GREEDY_BRANCH
from tokengeo.studies.chess.figures.panels import greedy_branch_panel, per_charge_mode

draw = partial(per_charge_mode, panel=greedy_branch_panel)
FIGURE: Figure[None] = Figure(place=110, table=GREEDY_BRANCH, draw=draw)
