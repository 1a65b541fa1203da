"""How well the probes read each piece on each square.

Accuracy on held-out games, where 0.5 is chance and a grey square has no trained probe. The upper
two rows tell positions with the piece from any without it. The lower two use matched negatives,
from the same ply, so that knowing how far the game has gone is no help.
"""

from itertools import product

import chess
import pandas as pd

from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import Drawing, panels
from tokengeo.store.outputs import TEXT, Column
from tokengeo.studies.chess.analysis.results import ChessResults
from tokengeo.studies.chess.figures.panels import PIECES
from tokengeo.studies.chess.games.labels import PIECE_LABELS
from tokengeo.studies.chess.outputs import LABEL, PROBE_SCORES

COLUMNS = (
    LABEL,
    Column("owner", TEXT, "`mine` or `yours`"),
    Column("piece", TEXT, "Such as `knight`"),
    Column("square", TEXT, "Such as `f3`"),
    *(column for column in PROBE_SCORES.columns if column != LABEL),
)
OWNERS = {"mine": "mover's", "yours": "opponent's"}


def rows(results: ChessResults) -> pd.DataFrame:
    return pd.DataFrame(PIECE_LABELS).merge(results.job.table(PROBE_SCORES), on="label")


def draw(table: pd.DataFrame) -> Drawing:
    figure, axes = panels(4, 6, (1.75, 1.75))
    boards = table.groupby(["negatives", "owner", "piece"], sort=False)
    kinds = product(("random", "matched"), OWNERS)
    for (negatives, owner), row in zip(kinds, axes, strict=True):
        for piece, ax in zip(PIECES, row, strict=True):
            accuracy = boards.get_group((negatives, owner, piece)).set_index("square")["accuracy"]
            grid = accuracy.reindex(chess.SQUARE_NAMES).to_numpy(float).reshape(8, 8)
            # Not sns.heatmap, which redraws the whole figure for each of the 24 boards.
            image = ax.imshow(grid, vmin=0, vmax=1, cmap="RdBu", origin="lower")
            ax.set_title(f"{OWNERS[owner]} {piece}", size=10)
            ax.set(facecolor="0.6", xticks=[], yticks=[])
            ax.tick_params(labelsize=9, length=0)
        row[0].set_yticks(range(8), chess.RANK_NAMES)
        row[0].set_ylabel(f"{negatives} negatives", size=10)
    for ax in axes[-1]:
        ax.set_xticks(range(8), chess.FILE_NAMES)
    figure.colorbar(image, ax=axes, shrink=0.5, label="accuracy (0.5 is chance)")
    return figure


FIGURE = Figure(place=20, table=Computed(rows, COLUMNS), draw=draw)
