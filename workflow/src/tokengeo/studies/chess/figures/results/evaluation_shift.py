"""How far one swapped token moves Stockfish's score.

For each significant swap, the difference between Stockfish's scores of the greedy move and the
branch's move, on a logarithmic scale: 4.6 is one pawn. A mate counts as 10,000 centipawns. The
paper reports 4.5 ± 1.5.
"""

import numpy as np
import pandas as pd
import seaborn as sns

from tokengeo.forks.outputs import STEP
from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import BLUE, ORANGE, Drawing, legend_below, nothing_to_draw, panels
from tokengeo.store.outputs import FLAG, FLOAT, INTEGER, Column
from tokengeo.studies.chess.analysis.results import ChessResults
from tokengeo.studies.chess.figures.panels import SHIFT_AXIS
from tokengeo.studies.chess.outputs import EVALS, GAME
from tokengeo.studies.chess.shifts import evaluation_shift

COLUMNS = (
    GAME,
    STEP,
    Column("centipawns", INTEGER, "Absolute difference between the two moves' scores"),
    Column("log_centipawns", FLOAT, "Its natural logarithm; null if it is 0"),
    Column("mate", FLAG, "Whether either score is a mate"),
)


def rows(results: ChessResults) -> pd.DataFrame:
    return evaluation_shift(results.job.table(EVALS))


def draw(table: pd.DataFrame) -> Drawing:
    moved = table.dropna(subset=["log_centipawns"])
    if moved.empty:
        return nothing_to_draw("No significant swap changed the evaluation.")
    figure, axes = panels(1, 1, (6.4, 3.8))
    ax = axes[0, 0]
    sns.histplot(
        moved.assign(scores=np.where(moved["mate"], "with a mate", "no mate")),
        x="log_centipawns",
        hue="scores",
        palette={"no mate": BLUE, "with a mate": ORANGE},
        multiple="stack",
        binwidth=0.5,
        binrange=(0, 10),
        ax=ax,
    )
    logs = moved["log_centipawns"]
    spread = f" ± {logs.std():.2f}" if len(logs) > 1 else ""
    unmoved = len(table) - len(moved)
    figure.subtitle = f"Mean {logs.mean():.2f}{spread}. Left out, with equal scores: {unmoved:,}."
    ax.set(xlabel=SHIFT_AXIS, ylabel="significant swaps")
    legend_below(figure)
    return figure


FIGURE = Figure(place=30, table=Computed(rows, COLUMNS), draw=draw)
