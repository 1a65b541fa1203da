"""What other rotations draw in the holonomy's place.

Each panel shows the first two principal components of q at the flips, under one rotation, and the
share of the variance that they hold. A pattern that other rotations give too does not need the
holonomy. The shared rotation has one angle everywhere; the other random ones have the holonomy's at
each point. One inside span(z, v1, v2) depends on the token pair as the holonomy does.
"""

import pandas as pd

from tokengeo.report.ablations import draw_ablations
from tokengeo.report.figure import Figure
from tokengeo.report.style import Drawing
from tokengeo.studies.questions.claims.outputs import ABLATIONS


def draw(table: pd.DataFrame) -> Drawing:
    return draw_ablations(table, why_empty="Too few swaps flip the answer to draw this.")


FIGURE: Figure[None] = Figure(place=110, table=ABLATIONS, draw=draw)
