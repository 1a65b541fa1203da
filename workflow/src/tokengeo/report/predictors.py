"""The drawing of a table of predictors: of forks, or in chess of significant swaps."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd

from tokengeo.report.style import (
    BLUE,
    GREY,
    ORANGE,
    Drawing,
    legend_below,
    nothing_to_draw,
    panels,
)

BASELINE = "random order"
# The predictors whose stored names do not explain themselves.
IN_WORDS = {
    "p2": "runner-up's probability, p2",
    "margin": "gap between the top two, p1 − p2",
    "entropy": "next token's entropy",
    "position": "position in the text",
    "|q|, frozen charge": "length of q, frozen charge",
    "|q|, varying charge": "length of q, varying charge",
    "probe on y": "probe on the residual",
}
_BUDGET = "with a quarter of the tokens"
# Each measure's axis label, and the column that says in which order it took the swaps.
MEASURES = {
    "auroc": ("AUROC\n(0.5 is chance, 1 is perfect)", "auroc_order"),
    "matched_auroc": ("AUROC among steps\nas easy to confirm", "matched_order"),
    "forks_per_1000_tokens": (f"{{}} found\nper 1,000 tokens,\n{_BUDGET}", "budget_order"),
    "share_of_forks": (f"share of all\n{{}} found\n{_BUDGET}", "budget_order"),
}
# Each order's marker and legend. The baseline has no order.
ORDERS = {
    "high first": ("^", "high values first"),
    "low first": ("v", "low values first"),
    "mixed": ("D", "no steady direction"),
    "": ("o", ""),
}


def draw_predictors(table: pd.DataFrame, sought: str, unfair: str = "") -> Drawing:
    """A panel for each measure, with a row for each predictor and a line at the baseline.

    `sought` is the study's word for what they predict. Those whose `needs` is `unfair` get a
    colour of their own.
    """
    if table["forks_per_1000_tokens"].isna().all():
        return nothing_to_draw(next(iter(table["note"]), "No swaps."))
    measures = {name: labels for name, labels in MEASURES.items() if name in table}
    names = [textwrap.fill(IN_WORDS.get(name, name), 34) for name in table["predictor"]]
    lines = 1 + max(name.count("\n") for name in names)
    size = (2.4 + 2.8 / len(measures), 1.3 + (0.07 + 0.17 * lines) * len(table))
    figure, axes = panels(1, len(measures), size)
    figure.subtitle = _counts(table.iloc[0], sought)
    places, is_baseline = np.arange(len(table)), table["predictor"] == BASELINE
    is_unfair = table["needs"] == unfair
    colours = np.array([BLUE, GREY, ORANGE])[is_baseline + 2 * is_unfair]
    for ax, (measure, (label, order_column)) in zip(axes[0], measures.items(), strict=True):
        ax.axvline(table.loc[is_baseline, measure].item(), color="0.6", linestyle=":")
        ax.hlines(places, table[f"{measure}_low"], table[f"{measure}_high"], color=colours)
        for order, (marker, legend) in ORDERS.items():
            rows = table[order_column] == order
            ax.scatter(
                table.loc[rows, measure], places[rows], 50, color=colours[rows], marker=marker
            )
            if rows.any():
                ax.plot([], [], marker, color=BLUE, label=legend)
        ax.set_xlabel(label.format(sought), size=10)
        ax.set_yticks(places, [""] * len(table))
        ax.set_ylim(len(table) - 0.5, -0.5)
        ax.locator_params("x", nbins=4)
        ax.grid(axis="y", color="0.93")
    axes[0, 0].set_yticks(places, names, parse_math=False)  # a file's name may hold `$`
    if is_unfair.any():
        axes[0, -1].plot([], [], color=ORANGE, label=f"needs {unfair}")
    legend_below(figure)
    return figure


def _counts(run: "pd.Series[Any]", sought: str) -> str:
    ranked = f"{run['steps']:,} sampled steps" if "steps" in run else f"{run['swaps']:,} swaps"
    problems = "questions" if "steps" in run else "games"
    counts = f"{run['forks']:,} {sought} among {ranked} of {run['problems']:,} {problems}."
    if "undecided" in run:
        counts += f" {run['undecided']:,} other steps could still be large forks."
    return f"{counts} Bars are 95% intervals. {run['note']}".strip()
