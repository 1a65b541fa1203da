"""What the report's explorer shows of one model's chess run, and the example of figure 1."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass

import chess
import pandas as pd

from tokengeo.forks.explorer import ShownSwaps, rounded
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.report.sections import write_shelves
from tokengeo.report.shelves import Item, Shelf
from tokengeo.studies.chess.analysis.diffs import excerpt
from tokengeo.studies.chess.analysis.outputs import EXPLORER, TEXT_DIFF
from tokengeo.studies.chess.claims.outputs import Q_PCA3
from tokengeo.studies.chess.config import STUDY, ChessConfig
from tokengeo.studies.chess.outputs import EVALS, FORKS, POSITIONS

KEYS = FORKS.swap_keys
Fens = Mapping[Hashable, str]  # by game


@dataclass(frozen=True)
class Params:
    """Which rows, embedding or unembedding, give a token's blurriness."""

    rows: str

    @classmethod
    def from_config(cls, config: ChessConfig, job: Wildcards) -> "Params":
        return cls(config.holonomy.rows)


def run(job: Job, params: Params) -> None:
    swaps = ShownSwaps(job, FORKS, _scored_swaps(job))
    fens = job.table(POSITIONS, ["game", "fen"]).set_index("game")["fen"].to_dict()
    games = swaps.problem_count
    write_shelves(
        job.outputs[EXPLORER],
        swaps=Shelf.of("the swaps of {} games", games, _games(job, swaps, fens)),
        texts=Shelf.of("the texts of {} games", games, swaps.texts(params.rows)),
    )
    job.write(TEXT_DIFF, _example(swaps, fens) if games else [])


def _games(job: Job, swaps: ShownSwaps, fens: Fens) -> Iterator[Item]:
    for game, own in swaps.listings(_vectors(job)):
        for swap in own:
            swap.update(moves=swap["answers"], answers=_written(fens[game], swap["answers"]))
        yield game, {"fen": fens[game], "swaps": own}


def _example(swaps: ShownSwaps, fens: Fens) -> pd.DataFrame:
    swap, diff = swaps.likeliest()
    return excerpt(diff, _written(fens[swap["game"]], [swap["greedy_move"], swap["branch_move"]]))


def _written(fen: str, moves: list[str]) -> list[str]:
    """From UCI to the notation that players read."""
    return [chess.Board(fen).san(chess.Move.from_uci(move)) for move in moves]


def _scored_swaps(job: Job) -> pd.DataFrame:
    """Only the significant swaps have scores."""
    answers = job.table(FORKS.answers, [*KEYS, "basis", "greedy_move", "branch_move"])
    return answers.merge(job.table(EVALS), on=KEYS)


def _vectors(job: Job) -> pd.DataFrame:
    table = job.table(Q_PCA3)
    return table[[*KEYS, "charge_mode", "residual", "pc1", "pc2", "pc3"]].assign(
        labels=table["best_labels"].map(list), couplings=table["best_couplings"].map(rounded)
    )


STAGE = Stage(name="explorer_data", jobs=per_model(STUDY), params=Params.from_config, run=run)
