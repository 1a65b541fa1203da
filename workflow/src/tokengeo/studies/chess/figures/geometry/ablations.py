"""What other rotations draw in the holonomy's place.

The paper's figure 10, with further controls. Each panel shows q's first two principal components
under one rotation, and the share of the variance that they hold. A pattern that other rotations
give too does not need the holonomy. The shared rotation has one angle everywhere; the other random
ones have the holonomy's at each point. One inside span(z, v1, v2) depends on the token pair as the
holonomy does.
"""

from functools import partial

from tokengeo.report.ablations import draw_ablations
from tokengeo.report.figure import Figure
from tokengeo.studies.chess.claims.outputs import ABLATIONS
from tokengeo.studies.chess.figures.panels import NO_POINTS

draw = partial(draw_ablations, why_empty=NO_POINTS)
FIGURE: Figure[None] = Figure(place=130, table=ABLATIONS, draw=draw)
