"""How well a linear probe on each layer predicts the probability of the base's own answer along
held-out questions. Left: alone, beside position and entropy. Right: what it adds to those two.
Intervals resample whole questions.
"""

import textwrap

import pandas as pd

from tokengeo.report.figure import Figure
from tokengeo.report.style import BLUE, GREY, Drawing, nothing_to_draw, panels
from tokengeo.studies.questions.outputs import STATE

TITLE = "The curve, predicted on held-out questions"
MEASURES = {"r2": "R²", "gain": "R² added to position and entropy"}


def draw(table: pd.DataFrame) -> Drawing:
    if table["r2"].isna().all():
        return nothing_to_draw(TITLE, textwrap.fill(next(iter(table["note"]), "No curves."), 70))
    run = table.iloc[0]
    title = f"{TITLE}, with 95% intervals\n{run['problems']:,} questions. {run['note']}".strip()
    figure, axes = panels(1, len(MEASURES), title, (4.6, 1.2 + 0.3 * len(table)))
    places = range(len(table))
    colours = [GREY if pd.isna(layer) else BLUE for layer in table["layer"]]
    for ax, (measure, label) in zip(axes[0], MEASURES.items(), strict=True):
        ax.axvline(0, color="0.6", linestyle=":")
        ax.hlines(places, table[f"{measure}_low"], table[f"{measure}_high"], color=colours)
        ax.scatter(table[measure], places, 50, color=colours)
        ax.set(xlabel=label, ylim=(len(table) - 0.5, -0.5))
        ax.set_yticks(places, [""] * len(table))
    axes[0, 0].set_yticks(places, table["predictor"])
    return figure


FIGURE: Figure[None] = Figure(place=95, table=STATE.curve_probe, draw=draw)
