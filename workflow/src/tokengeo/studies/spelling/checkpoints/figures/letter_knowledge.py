"""What each checkpoint's embeddings hold of letters.

What linear probes read from each checkpoint's embedding matrix, on the same held-out words, with
95% intervals. Left: the first letter, out of 26, where guessing names the commonest one. Right:
whether a token has a letter in any place, where tokens with and without it count equally. The
shuffled control deals the same embeddings to other tokens.
"""

import math
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator

from tokengeo.report.figure import Figure
from tokengeo.report.style import BLUE, GREY, ORANGE, Drawing, legend_below, panels
from tokengeo.studies.spelling.checkpoints.outputs import (
    BY_COSINE,
    BY_LOGIT,
    LETTER_KNOWLEDGE,
    PRESENCE,
)

# Steps that span more than this factor get a logarithmic axis.
LINEAR_SPAN = 100
MOST_LABELS = 20
PROBE = {"color": BLUE, "marker": "o"}
SHUFFLED = {"color": GREY, "marker": "X", "linestyle": "--"}
LINES: tuple[tuple[str, str, dict[str, Any]], ...] = (
    (BY_LOGIT, "linear", {**PROBE, "label": "probes"}),
    (BY_COSINE, "linear", {"color": ORANGE, "marker": "^", "label": "probes, read by cosine"}),
    (BY_LOGIT, "shuffled", {**SHUFFLED, "label": "shuffled embeddings"}),
    (PRESENCE, "linear", PROBE),
    (PRESENCE, "shuffled", SHUFFLED),
)


def draw(table: pd.DataFrame) -> Drawing:
    figure, axes = panels(1, 2, (5.4, 4.0))
    figure.subtitle = f"{table['held_out_tokens'].iloc[0]:,} held-out tokens"
    first, presence = axes[0]
    places, labels = pd.factorize(table["checkpoint"])
    has_steps = table["step"].notna().all()
    table = table.assign(x=table["step"] if has_steps else places).sort_values("x")

    for measure, probe, style in LINES:
        line = table[(table["measure"] == measure) & (table["probe"] == probe)]
        errors = [line["score"] - line["low"], line["high"] - line["score"]]
        ax = presence if measure == PRESENCE else first
        # An interval that ends at its own score may pass it by rounding.
        errors = [error.clip(lower=0) for error in errors]
        ax.errorbar(line["x"], line["score"], errors, markersize=4, capsize=2, **style)
    commonest = table.loc[table["probe"] == "commonest letter", "score"].iloc[0]
    first.axhline(commonest, color="0.2", linestyle=":", label="guessing")
    presence.axhline(0.5, color="0.2", linestyle=":")
    first.set(title="first letter", ylabel="accuracy, among 26 letters", ylim=(0, 1.02))
    presence.set(title="a letter in any place", ylabel="mean accuracy (0.5 is chance)")
    presence.set_ylim(min(0.45, presence.get_ylim()[0]), 1.01)

    for ax in (first, presence):
        if has_steps:
            _step_axis(ax, table["step"])
        else:
            _label_axis(ax, list(labels))
    legend_below(figure)
    return figure


def _step_axis(ax: Axes, steps: "pd.Series[int]") -> None:
    least = steps[steps > 0].min()
    if steps.max() > LINEAR_SPAN * least:
        first_decade = 10 ** math.floor(math.log10(least))
        ax.set_xscale("symlog", linthresh=first_decade, linscale=0.5)  # it has room for step 0
        ax.autoscale(axis="x")
    else:
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.set_xlabel("training step")


def _label_axis(ax: Axes, labels: list[str]) -> None:
    shown = range(0, len(labels), 1 + (len(labels) - 1) // MOST_LABELS)
    # Two folders of one name are labelled by their paths, which may be too long to draw.
    texts = [text if len(text) <= 32 else f"…{text[-31:]}" for text in labels[:: shown.step]]
    ax.set_xticks(shown, texts, rotation=35, ha="right", fontsize="small", parse_math=False)


FIGURE: Figure[None] = Figure(place=25, table=LETTER_KNOWLEDGE, draw=draw)
