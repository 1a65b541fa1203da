"""What predicts a fork?

Each row is a way to rank the steps of held-out questions. First panel: how well it puts confirmed
forks before other steps. Likely alternatives and late steps are confirmed more easily, so the
second compares only steps that were alike in that. Third and fourth: how many forks it finds if
steps are sampled in its order until a quarter of the tokens are spent. Further right is better, and
the dotted line is random order. A fork probe is trained to spot forks in the hidden states. A curve
probe reads the answer curve from them, and its jump is how far that moves at the step. Intervals
resample whole questions.
"""

from functools import partial

from tokengeo.forks.state.outputs import SAME_SAMPLES
from tokengeo.report.figure import Figure
from tokengeo.report.predictors import draw_predictors
from tokengeo.studies.questions.outputs import STATE

draw = partial(draw_predictors, sought="forks", unfair=SAME_SAMPLES)
FIGURE: Figure[None] = Figure(place=100, table=STATE.predictors, draw=draw)
