"""What predicts that a swap changes the move?

Each row is a way to rank the swaps of held-out games. Left: how well it puts significant swaps
before the others. Middle and right: how many it finds if swaps are tried in its order until a
quarter of the branches' tokens are spent. Further right is better, and the dotted line is random
order. The 95% intervals resample whole games. C11 tests whether the geometry adds anything.
"""

from functools import partial

from tokengeo.forks.claims.outputs import predictors_of
from tokengeo.report.figure import Figure
from tokengeo.report.predictors import draw_predictors
from tokengeo.studies.chess.outputs import FORKS

draw = partial(draw_predictors, sought="significant swaps")
FIGURE: Figure[None] = Figure(place=140, table=predictors_of(FORKS), draw=draw)
