"""Do the probes still read the board as the model writes?

The probes are trained at the end of the prompt, but q is taken within the completion. This is their
accuracy at the greedy token of each swap, significant or not, with 95% intervals over games. Dashed
lines are their accuracy at the end of the prompt, on held-out games. Couplings mean little where
the probes are near chance, the dotted line.
"""

import numpy as np
import pandas as pd

from tokengeo.randomness import Stream, generator
from tokengeo.report.figure import Computed, Figure
from tokengeo.report.style import BLUE, ORANGE, Drawing, legend_below, nothing_to_draw, panels
from tokengeo.store.outputs import FLOAT, INTEGER, Column
from tokengeo.studies.chess.analysis.results import ChessResults
from tokengeo.studies.chess.branch_accuracy import PieceProbes, balanced_accuracy, final_boards
from tokengeo.studies.chess.games.examples import NEGATIVES
from tokengeo.studies.chess.games.labels import SIDE_LABEL
from tokengeo.studies.chess.outputs import FORKS, POSITIONS, PROBE_SCORES, PROBES
from tokengeo.studies.chess.outputs import NEGATIVES as NEGATIVES_COLUMN

COLUMNS = (
    NEGATIVES_COLUMN,
    Column("first_token", INTEGER, "Least distance in this row; the completion starts at 1"),
    Column("last_token", INTEGER, "Greatest distance in it"),
    Column("swaps", INTEGER, "Swaps at those distances"),
    Column("games", INTEGER, "Games that they come from"),
    Column("accuracy", FLOAT, "Mean balanced accuracy of the piece probes that meet both classes"),
    Column("low", FLOAT, "Lower end of its 95% interval"),
    Column("high", FLOAT, "Upper end"),
    Column("pool_accuracy", FLOAT, "Mean accuracy of the piece probes on the pool's test games"),
)


def rows(results: ChessResults) -> pd.DataFrame:
    job, scores = results.job, results.job.table(PROBE_SCORES)
    shards = job.array_shards(FORKS.activations)
    games, steps = (np.concatenate([shard[key] for shard in shards]) for key in ("game", "step"))
    positions = job.table(POSITIONS).set_index("game")
    boards = final_boards(positions)[positions.index.get_indexer(pd.Index(games))]
    doublings = np.log2(steps + 1).astype(int)
    on_pool = scores[scores["label"] != SIDE_LABEL].groupby("negatives")["accuracy"].mean()
    rng = generator(results.seed, Stream.ACCURACY_BY_DISTANCE)

    lines = []
    for negatives in NEGATIVES if len(games) else ():
        probes = PieceProbes.read(job.arrays(PROBES), negatives)
        predicted = np.concatenate(
            [probes.predict(y) for shard in shards for _, y in shard.blocks("y_greedy")]
        )
        for doubling in np.unique(doublings):
            here = doublings == doubling
            truth = boards[here][:, probes.trained]
            estimate = balanced_accuracy(predicted[here], truth, games[here], rng)
            low, high = np.clip(estimate.interval or (np.nan, np.nan), 0, 1)
            lines.append(
                {
                    "negatives": negatives,
                    "first_token": 2**doubling,
                    "last_token": min(2 ** (doubling + 1) - 1, steps.max() + 1),
                    "swaps": here.sum(),
                    "games": len(np.unique(games[here])),
                    "accuracy": estimate.value,
                    "low": low,
                    "high": high,
                    "pool_accuracy": on_pool[negatives],
                }
            )
    return pd.DataFrame(lines, columns=[column.name for column in COLUMNS])


def draw(table: pd.DataFrame) -> Drawing:
    if table["accuracy"].isna().all():
        return nothing_to_draw("No probe meets both of its classes among the swaps.")
    figure, axes = panels(1, 1, (6.4, 3.8))
    ax = axes[0, 0]
    for negatives, colour, offset in zip(NEGATIVES, (BLUE, ORANGE), (-0.05, 0.05), strict=True):
        bins = table[table["negatives"] == negatives]
        x = np.arange(len(bins)) + offset
        ax.plot(x, bins["accuracy"], marker="o", color=colour, label=f"{negatives} negatives")
        ax.vlines(x, bins["low"], bins["high"], color=colour)
        ax.axhline(bins["pool_accuracy"].iloc[0], color=colour, linestyle="--", linewidth=1)
    spans = zip(bins["first_token"], bins["last_token"], strict=True)
    names = [f"{first}–{last}" if last > first else str(first) for first, last in spans]
    ax.set_xticks(range(len(names)), names, rotation=45 if len(names) > 7 else 0)
    ax.axhline(0.5, color="0.6", linestyle=":")
    ax.set(xlabel="tokens after the prompt", ylabel="accuracy (0.5 is chance)")
    legend_below(figure)
    return figure


FIGURE = Figure(place=25, table=Computed(rows, COLUMNS), draw=draw)
