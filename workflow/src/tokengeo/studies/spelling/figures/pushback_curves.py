"""Does pushback make the first letter go wrong?

The share of tokens that get a wrong first letter as their embedding is pushed back from that
letter's probe: k = 1 removes its component along the probe, and k = 2 mirrors it. Left: the model
is asked. Right: the probes read it, by the cosine rule. The two controls move the embedding equally
far in another direction. The dotted line is LEACE, which erases all linear information about the
first letter. The upper axis gives the same move in class gaps.
"""

import numpy as np
import pandas as pd

from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import GREEN, Drawing, legend_below, panel_per
from tokengeo.store.outputs import FLOAT, INTEGER, TEXT, Column
from tokengeo.studies.spelling.analysis.grids import METHODS
from tokengeo.studies.spelling.analysis.results import SpellingResults
from tokengeo.studies.spelling.figures._panels import (
    METHOD,
    METHOD_TITLES,
    class_gap_axis,
    edit_lines,
)

COLUMNS = (
    METHOD,
    Column("edit", TEXT, "A kind of pushback, or `leace`"),
    Column("k", FLOAT, "Strength of the pushback; null for LEACE"),
    Column("gap_share", FLOAT, "Mean length of the edit on the prompt's tokens, in class gaps"),
    Column("wrong", FLOAT, "Share of tokens given a wrong first letter"),
    Column("tokens", INTEGER, "Tokens tried"),
)


def rows(results: SpellingResults) -> pd.DataFrame:
    pushed = results.trials[results.trials["edit"] == "pushback"]
    gaps_per_k = (pushed["gap_share"] / pushed["amount"]).mean()
    parts = []
    for (method, edit), grid in results.grids.items():
        curve = pd.DataFrame({"k": grid.ks, "wrong": grid.wrong.mean(axis=0)})
        parts.append(
            curve.assign(
                gap_share=gaps_per_k * grid.ks, method=method, edit=edit, tokens=len(grid.tokens)
            )
        )

    # Both methods judge LEACE on the prompt's sample.
    erased = results.trials[results.trials["edit"] == "leace"]
    wrong = [(erased[column] != erased["first_letter"]).mean() for column in ("said", "by_cosine")]
    leace = pd.DataFrame({"method": METHODS, "k": np.nan, "wrong": wrong})
    parts.append(
        leace.assign(edit="leace", gap_share=erased["gap_share"].mean(), tokens=len(erased))
    )
    return pd.concat(parts, ignore_index=True)


def draw(table: pd.DataFrame) -> Drawing:
    figure, parts = panel_per(table, "method", (5, 4.6))
    for method, part, ax in parts:
        edit_lines(ax, part, "k", "wrong", markers=method == "prompt")
        erased = part.loc[part["edit"] == "leace", "wrong"].iloc[0]
        ax.axhline(erased, color=GREEN, linestyle=":", label="all linear trace erased (LEACE)")
        class_gap_axis(ax, (part["gap_share"] / part["k"]).mean())
        ax.set(
            title=f"{METHOD_TITLES[method]} ({part['tokens'].iloc[0]:,} tokens)",
            xlabel="pushback k",
            ylabel="share with a wrong first letter",
            ylim=(-0.02, 1.02),
        )
    legend_below(figure)
    return figure


FIGURE = Figure(place=110, table=Computed(rows, COLUMNS), draw=draw)
