"""What the report's explorer shows of one model's chess run, and the example of figure 1."""

from dataclasses import dataclass

import chess
import pandas as pd

from tokengeo.forks.explorer import Explorer, rounded
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.store.files import write_record
from tokengeo.studies.chess.analysis.diffs import excerpt
from tokengeo.studies.chess.analysis.outputs import EXPLORER, TEXT_DIFF
from tokengeo.studies.chess.claims.outputs import Q_PCA3
from tokengeo.studies.chess.config import STUDY, ChessConfig
from tokengeo.studies.chess.outputs import EVALS, FORKS, POSITIONS

KEYS = FORKS.swap_keys


@dataclass(frozen=True)
class Params:
    """Which rows, embedding or unembedding, give a token's blurriness."""

    rows: str

    @classmethod
    def from_config(cls, config: ChessConfig, job: Wildcards) -> "Params":
        return cls(config.holonomy.rows)


def run(job: Job, params: Params) -> None:
    explorer = Explorer.of(job, FORKS, _scored_swaps(job), _vectors(job), params.rows)
    fens = job.table(POSITIONS, ["game", "fen"]).set_index("game")["fen"]
    for game, entry in explorer.problems.items():
        entry["fen"] = fens[game]
    for swap in explorer.swaps:
        board = chess.Board(fens[swap["problem"]])
        swap["moves"] = swap["answers"]
        swap["answers"] = [board.san(chess.Move.from_uci(move)) for move in swap["moves"]]
    write_record(job.outputs[EXPLORER], vars(explorer))

    example = max(explorer.swaps, key=lambda swap: swap["p2"], default=None)
    job.write(TEXT_DIFF, excerpt(example["diff"], example["answers"]) if example else [])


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
