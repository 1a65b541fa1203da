"""The paper's figure 8a: each point's mean coupling for its greedy and its branch q. C6 tests
whether the line points lie above the diagonal.
"""

from functools import partial

from tokengeo.report.figure import Figure
from tokengeo.studies.chess.claims.outputs import GREEDY_BRANCH
from tokengeo.studies.chess.figures.panels import greedy_branch_panel, per_charge_mode

TITLE = "Mean coupling to all probes (dotted: equal)"
draw = partial(per_charge_mode, title=TITLE, panel=greedy_branch_panel)
FIGURE: Figure[None] = Figure(place=110, table=GREEDY_BRANCH, draw=draw)
