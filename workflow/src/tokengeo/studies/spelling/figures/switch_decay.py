"""Which letter replaces the first in a long token?

Tokens with five or more letters, all distinct, at their first switch. Left: where in the token the
newly named letter stands, beside a fit in which each place gets a fixed fraction of the share of
the one before. Right: all answers at that k, and how they move when the second letter's direction
is erased too. The control moves as far along the fourth letter's.
"""

import numpy as np
import pandas as pd

from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import (
    BLUE,
    GREY,
    ORANGE,
    PINK,
    Drawing,
    legend_below,
    nothing_to_draw,
    panels,
)
from tokengeo.store.outputs import FLOAT, INTEGER, TEXT, Column
from tokengeo.studies.spelling.analysis.results import SpellingResults
from tokengeo.studies.spelling.long_tokens import answers_at_first_switch
from tokengeo.studies.spelling.places import Choices, Floats, named_places
from tokengeo.studies.spelling.switches import LAST_PLACE

PLACES = np.arange(LAST_PLACE + 1)
LABELS = ["other", *map(str, PLACES[1:-1]), f"{LAST_PLACE}+"]
BARS = {
    "pushback": ("pushback alone", BLUE),
    "erase_second": ("second letter erased", ORANGE),
    "erase_fourth": ("as far along the fourth letter", PINK),
}
COLUMNS = (
    Column("edit", TEXT, "`pushback`, `erase_second` or `erase_fourth`"),
    Column("place", TEXT, "Of the named letter; `other` if it is absent or no letter is named"),
    Column("tokens", INTEGER, "Tokens whose answer has that place"),
    Column("uniform", FLOAT, "Those expected if the switches from place 2 on fell evenly"),
    Column("fitted", FLOAT, "Those expected under the fitted decay"),
    Column("ratio", FLOAT, "The fitted chance of a place over that of the one before"),
)


def rows(results: SpellingResults) -> pd.DataFrame:
    parts = []
    for edit, answers in answers_at_first_switch(results.long_token_trials).items():
        named = named_places(answers["word"], answers["predicted"].to_numpy())
        choices = Choices.among(answers)
        ratio = choices.fitted_ratio()
        columns = {
            "edit": edit,
            "place": LABELS,
            "tokens": np.bincount(np.minimum(named, LAST_PLACE), minlength=len(PLACES)),
            "uniform": _expected(choices, choices.by_letter()),
            "fitted": _expected(choices, choices.by_decay(ratio)),
            "ratio": ratio,
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def _expected(choices: Choices, chances: Floats) -> Floats:
    places = np.minimum(choices.places, LAST_PLACE)
    counts = np.bincount(places.ravel(), chances.ravel(), len(PLACES))
    return np.where(PLACES >= 2, counts, np.nan)


def draw(table: pd.DataFrame) -> Drawing:
    pushed = table[table["edit"] == "pushback"]
    within = pushed.dropna(subset=["uniform"])
    count, switches = within["tokens"].sum(), pushed["tokens"].sum()
    if not count:
        return nothing_to_draw("No long token switched to one of its own letters.")
    figure, ((decay, erased),) = panels(1, 2, (5, 3.8))
    fit = f"fit: each place gets {within['ratio'].iloc[0]:.2f} of the one before"
    decay.bar(within["place"], within["tokens"] / count, color=BLUE, label=BARS["pushback"][0])
    decay.plot(within["place"], within["fitted"] / count, "o-", color="0.15", label=fit)
    decay.plot(
        within["place"],
        within["uniform"] / count,
        "X--",
        color=GREY,
        label="if all places were alike",
    )
    decay.set_title(f"switches within the token (n = {count:,})", size=11)

    width = 0.8 / len(BARS)
    for shift, (edit, (name, colour)) in enumerate(BARS.items(), start=-1):
        shares = np.roll(table.loc[table["edit"] == edit, "tokens"] / switches, -1)
        erased.bar(PLACES + shift * width, shares, width, color=colour, label=name, linewidth=0)
    erased.set_xticks(PLACES, [*LABELS[1:], LABELS[0]])
    erased.set_title(f"all answers at that k (n = {switches:,})", size=11)
    for ax in (decay, erased):
        ax.set(xlabel="place of the named letter in the token", ylabel="share")
    legend_below(figure)
    return figure


FIGURE = Figure(place=125, table=Computed(rows, COLUMNS), draw=draw)
