"""Does a swap move the score more than chance would?

The difference in Stockfish's score between a significant swap's two moves, parsed or forced, beside
that between two random legal moves of the same positions. A curve further right has larger
differences. Where the curves agree, the size of the difference says nothing of the model. Pairs
with equal scores are left out.
"""

import pandas as pd
import seaborn as sns

from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import BLUE, GREY, ORANGE, Drawing, legend_below, nothing_to_draw, panels
from tokengeo.store.outputs import FLOAT, TEXT, Column
from tokengeo.studies.chess.analysis.results import ChessResults
from tokengeo.studies.chess.figures.panels import SHIFT_AXIS
from tokengeo.studies.chess.outputs import EVALS, GAME, RANDOM_EVALS
from tokengeo.studies.chess.shifts import evaluation_shift, with_basis

COLUMNS = (
    GAME,
    Column("moves", TEXT, "The two moves compared: `parsed`, `forced` or `random`"),
    Column("log_centipawns", FLOAT, "ln of the difference between their scores; null if it is 0"),
)
COLOURS = {"parsed": BLUE, "forced": ORANGE, "random": GREY}


def rows(results: ChessResults) -> pd.DataFrame:
    swaps = with_basis(evaluation_shift(results.job.table(EVALS)), results.answers)
    random = evaluation_shift(results.job.table(RANDOM_EVALS)).assign(basis="random")
    both = pd.concat([swaps, random], ignore_index=True).rename(columns={"basis": "moves"})
    return both[[column.name for column in COLUMNS]]


def draw(table: pd.DataFrame) -> Drawing:
    moved = table.dropna(subset=["log_centipawns"])
    if moved.empty:
        return nothing_to_draw("No significant swap changed the evaluation.")
    figure, axes = panels(1, 1, (6.4, 4.1))
    ax = axes[0, 0]
    for moves, logs in moved.groupby("moves")["log_centipawns"]:
        label = f"{moves} moves: mean {logs.mean():.2f}, n = {len(logs)}"
        sns.ecdfplot(x=logs, color=COLOURS[str(moves)], label=label, ax=ax)
    ax.set(xlabel=SHIFT_AXIS, ylabel="share of pairs at or below", xlim=(0, 10))
    legend_below(figure)
    return figure


FIGURE = Figure(place=35, table=Computed(rows, COLUMNS), draw=draw)
