"""Beside C11: how well each predictor tells, on held-out games, which swaps change the move, and
how many such swaps it finds if swaps are tried in its order until a quarter of the branch tokens
are spent. The dotted line is random order. Intervals resample whole games.
"""

from tokengeo.forks.claims.outputs import predictors_of
from tokengeo.report.figure import Figure
from tokengeo.report.predictors import draw_predictors
from tokengeo.studies.chess.outputs import FORKS

FIGURE: Figure[None] = Figure(place=140, table=predictors_of(FORKS), draw=draw_predictors)
