"""Beside Q4: q at the flips, and what other rotations give in the holonomy's place. The shared
rotation has one angle everywhere; the other random ones have the holonomy's at each point. One
inside span(z, v1, v2) shares the holonomy's dependence on the token pair.
"""

import pandas as pd

from tokengeo.report.ablations import draw_ablations
from tokengeo.report.figure import Figure
from tokengeo.report.style import Drawing
from tokengeo.studies.questions.claims.outputs import ABLATIONS


def draw(table: pd.DataFrame) -> Drawing:
    return draw_ablations(table, why_empty="Too few swaps flip the answer to draw this.")


FIGURE: Figure[None] = Figure(place=110, table=ABLATIONS, draw=draw)
