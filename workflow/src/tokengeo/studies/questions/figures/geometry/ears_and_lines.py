"""Do two tokens draw q's ears and lines?

Left: the principal components of q. Each mark is the q of a flip, coloured by its token pair, and a
fixed rule finds any ears and lines. Right: each mark keeps its two tokens and their probabilities,
but takes its hidden states from another question with the same two tokens, if there is one. If the
two sides look alike, the tokens draw the picture.
"""

import pandas as pd

from tokengeo.report.ears_and_lines import draw_ears_and_lines
from tokengeo.report.figure import Figure
from tokengeo.report.style import Drawing
from tokengeo.studies.questions.claims.outputs import PICTURE


def draw(table: pd.DataFrame) -> Drawing:
    return draw_ears_and_lines(table, "question", "Too few swaps flip the answer to draw this.")


FIGURE: Figure[None] = Figure(place=105, table=PICTURE, draw=draw)
