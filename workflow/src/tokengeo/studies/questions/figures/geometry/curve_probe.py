"""Do the hidden states tell how sure the answer is?

A linear probe on each layer predicts, at each step of a held-out question, the chance that sampling
from there gives the base completion's own answer. Left: the share of the variance that it explains,
beside plain predictors in grey. Right: what it adds to position and entropy. Go by the right panel,
since every answer curve ends at 1 and counting tokens alone scores well. The 95% intervals resample
whole questions.
"""

import pandas as pd

from tokengeo.report.figure import Figure
from tokengeo.report.style import BLUE, GREY, Drawing, nothing_to_draw, panels
from tokengeo.studies.questions.outputs import STATE

MEASURES = {
    "r2": "share of the variance explained, R²",
    "gain": "what a layer adds to the R²\nof position and entropy",
}


def draw(table: pd.DataFrame) -> Drawing:
    if table["r2"].isna().all():
        return nothing_to_draw(next(iter(table["note"]), "No curves."))
    run = table.iloc[0]
    figure, axes = panels(1, len(MEASURES), (4.4, 0.9 + 0.28 * len(table)))
    figure.subtitle = (
        f"{run['problems']:,} questions. Bars are 95% intervals. {run['note']}".strip()
    )
    places = range(len(table))
    colours = [GREY if pd.isna(layer) else BLUE for layer in table["layer"]]
    for ax, (measure, label) in zip(axes[0], MEASURES.items(), strict=True):
        ax.axvline(0, color="0.6", linestyle=":")
        ax.hlines(places, table[f"{measure}_low"], table[f"{measure}_high"], color=colours)
        ax.scatter(table[measure], places, 50, color=colours)
        ax.set(xlabel=label, ylim=(len(table) - 0.5, -0.5))
        ax.set_yticks(places, [""] * len(table))
        ax.locator_params("x", nbins=5)
        ax.grid(axis="y", color="0.93")
    axes[0, 0].set_yticks(places, table["predictor"])
    return figure


FIGURE: Figure[None] = Figure(place=95, table=STATE.curve_probe, draw=draw)
