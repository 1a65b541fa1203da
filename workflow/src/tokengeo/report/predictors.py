"""The drawing of the table of fork predictors, for any study of forks."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from tokengeo.report.style import BLUE, GREY, ORANGE, Drawing, nothing_to_draw, panels

BASELINE = "random order"
_BUDGET = "with a quarter of the tokens"
# Each measure's axis label, and the column that says in which order it took the swaps.
MEASURES = {
    "auroc": ("AUROC", "auroc_order"),
    "matched_auroc": ("AUROC among steps\nas easy to confirm", "matched_order"),
    "forks_per_1000_tokens": (f"forks per 1,000 tokens,\n{_BUDGET}", "budget_order"),
    "share_of_forks": (f"share of all forks found,\n{_BUDGET}", "budget_order"),
}
# Each order's marker and legend. The baseline has no order.
ORDERS = {
    "high first": ("^", "high scores first"),
    "low first": ("v", "low scores first"),
    "mixed": ("D", "the folds differ"),
    "": ("o", None),
}


def draw_predictors(table: pd.DataFrame, unfair: str = "") -> Drawing:
    """A panel for each measure, with a row for each predictor and a line at the baseline.

    Predictors whose `needs` is `unfair` get a colour of their own.
    """
    if table["forks_per_1000_tokens"].isna().all():
        reason = next(iter(table["note"]), "No swaps.")
        return nothing_to_draw(reason)
    measures = {name: labels for name, labels in MEASURES.items() if name in table}
    figure, axes = panels(1, len(measures), (3.8, 1.3 + 0.3 * len(table)))
    figure.subtitle = _counts(table.iloc[0])
    places, is_baseline = np.arange(len(table)), table["predictor"] == BASELINE
    is_unfair = table["needs"] == unfair
    colours = np.array([BLUE, GREY, ORANGE])[is_baseline + 2 * is_unfair]
    for ax, (measure, (label, order_column)) in zip(axes[0], measures.items(), strict=True):
        ax.axvline(table.loc[is_baseline, measure].item(), color="0.6", linestyle=":")
        ax.hlines(places, table[f"{measure}_low"], table[f"{measure}_high"], color=colours)
        for order, (marker, legend) in ORDERS.items():
            rows = table[order_column] == order
            values = table.loc[rows, measure]
            ax.scatter(values, places[rows], 50, color=colours[rows], marker=marker, label=legend)
        ax.set(xlabel=label, ylim=(len(table) - 0.5, -0.5))
        ax.set_yticks(places, [""] * len(table))
    names = [textwrap.fill(name, 40) for name in table["predictor"]]
    axes[0, 0].set_yticks(places, names, parse_math=False)  # a file's name may hold `$`

    key = [
        Line2D([], [], color=BLUE, linestyle="", marker=marker, label=legend)
        for marker, legend in ORDERS.values()
        if legend
    ]
    if is_unfair.any():
        key.append(Line2D([], [], color=ORANGE, label=f"needs {unfair}"))
    figure.legend(handles=key, loc="outside lower center", ncol=len(key), frameon=False)
    return figure


def _counts(run: "pd.Series[Any]") -> str:
    ranked = f"{run['steps']:,} sampled steps" if "steps" in run else f"{run['swaps']:,} swaps"
    counts = f"{run['forks']:,} forks among {ranked} of {run['problems']:,} problems."
    if "undecided" in run:
        counts += f" {run['undecided']:,} other steps could still be large forks."
    return f"{counts} {run['note']}".strip()
