"""Left: the paper's figures 5c and 7a, with the ears and lines that a fixed rule finds. Right: each
point keeps its two tokens and their probabilities, and takes its hidden states from another game
with the same two tokens. If the two sides look alike, the tokens draw the picture, not a board.
"""

import pandas as pd

from tokengeo.report.ears_and_lines import draw_ears_and_lines
from tokengeo.report.figure import Figure
from tokengeo.report.style import Drawing
from tokengeo.studies.chess.claims.outputs import PICTURE
from tokengeo.studies.chess.figures.panels import NO_POINTS


def draw(table: pd.DataFrame) -> Drawing:
    return draw_ears_and_lines(table, "game", NO_POINTS)


FIGURE: Figure[None] = Figure(place=70, table=PICTURE, draw=draw)
