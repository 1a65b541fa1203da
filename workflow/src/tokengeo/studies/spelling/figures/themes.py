"""How often a definition falls back on a stock theme.

The share of definitions that match each of the six vague themes that the post finds in GPT-J's.
Each row is a group of tokens, or an edit and its size, with its count of definitions in brackets.
Another model may have other stock phrases: see its commonest openings.
"""

import textwrap

import pandas as pd
import seaborn as sns

from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import Drawing, panels
from tokengeo.store.outputs import FLOAT, INTEGER, TEXT, Column
from tokengeo.studies.spelling.analysis.meaning import THEMES, WORD_GROUPS, with_themes
from tokengeo.studies.spelling.analysis.results import SpellingResults

IN_WORDS = {"^add equal": "addition", "^add random": "random addition"}
COLUMNS = (
    Column("kind", TEXT, "A group of tokens or, for words, an edit and its size"),
    *(Column(theme, FLOAT, "Share of definitions with this theme") for theme in THEMES),
    Column("any_theme", FLOAT, "Share with any of them"),
    Column("definitions", INTEGER, "Definitions of that kind"),
)


def rows(results: SpellingResults) -> pd.DataFrame:
    definitions = results.definitions
    edit, amount = definitions["edit"], definitions["amount"]
    edit_names = edit.str.replace("_", " ") + " " + amount.map("{:g}".format)
    edit_names = edit_names.mask(edit == "none", "unedited words")
    kind = definitions["group"].mask(definitions["group"].isin(WORD_GROUPS), edit_names)
    groups = with_themes(definitions).groupby(kind.rename("kind"), sort=False)
    return groups[[*THEMES, "any_theme"]].mean().assign(definitions=groups.size()).reset_index()


def draw(table: pd.DataFrame) -> Drawing:
    figure, axes = panels(1, 1, (8.4, 0.6 + 0.24 * len(table)))
    kinds = table["kind"].replace(IN_WORDS, regex=True)
    names = kinds + " (" + table["definitions"].astype(str) + ")"
    shares = table[[*THEMES, "any_theme"]].set_index(names).rename(columns={"any_theme": "any"})
    shares = shares.rename(columns=lambda theme: textwrap.fill(theme, 10, break_long_words=False))
    sns.heatmap(
        shares,
        annot=True,
        fmt=".0%",
        annot_kws={"size": 8},
        cmap="Blues",
        vmin=0,
        vmax=1,
        cbar=False,
        xticklabels=True,
        yticklabels=True,
        ax=axes[0, 0],
    )
    axes[0, 0].set(ylabel="")
    axes[0, 0].tick_params("x", rotation=0, labelsize=9)
    return figure


FIGURE = Figure(place=160, table=Computed(rows, COLUMNS), draw=draw)
