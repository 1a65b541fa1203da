"""Do two tokens draw q's ears and lines?

Left: the paper's figures 5c and 7a. Each mark is the q of a significant swap, coloured by its token
pair, and a fixed rule finds any ears and lines. Right: each mark keeps its two tokens and their
probabilities, but takes its hidden states from another game with the same two tokens, if there is
one. If the two sides look alike, the tokens draw the picture, not a board.
"""

from functools import partial

from tokengeo.report.ears_and_lines import draw_ears_and_lines
from tokengeo.report.figure import Figure
from tokengeo.studies.chess.claims.outputs import PICTURE
from tokengeo.studies.chess.figures.panels import NO_POINTS

draw = partial(draw_ears_and_lines, problem="game", why_empty=NO_POINTS)
FIGURE: Figure[None] = Figure(place=70, table=PICTURE, draw=draw)
