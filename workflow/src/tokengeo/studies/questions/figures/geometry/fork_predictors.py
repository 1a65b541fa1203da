"""Beside Q11: how well each predictor tells the confirmed forks of held-out questions from other
steps, and how many it finds if steps are sampled in its order until a quarter of the tokens are
spent. Likely alternatives and late steps are confirmed more easily, so the second panel compares
only steps that were alike in that. The dotted line is random order. Intervals resample questions.
"""

from functools import partial

from tokengeo.forks.state.outputs import SAME_SAMPLES
from tokengeo.report.figure import Figure
from tokengeo.report.predictors import draw_predictors
from tokengeo.studies.questions.outputs import STATE

FIGURE: Figure[None] = Figure(
    place=100, table=STATE.predictors, draw=partial(draw_predictors, unfair=SAME_SAMPLES)
)
