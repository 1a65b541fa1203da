"""The edits that remove, along its probe, the piece that the model was about to move.

It fits the few probes that it needs just as `train_probes` does. Reading that stage's would make a
model generate again whenever its code changed.
"""

from dataclasses import dataclass
from functools import cache, partial

import chess
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from tokengeo.forks.comparison import read_completion
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards
from tokengeo.randomness import Stream, generator
from tokengeo.store.arrays import write_arrays
from tokengeo.store.rows import RowReader, spooled_rows
from tokengeo.studies.chess.config import ChessConfig
from tokengeo.studies.chess.outputs import FORKS, POOL_PAIRS, POSITIONS, PROBE_ACTIVATIONS
from tokengeo.studies.chess.removal.edits import LabelProbe, Removal, plan_removal, tokens_of_move
from tokengeo.studies.chess.removal.outputs import DIRECTIONS, REMOVAL_PLAN
from tokengeo.studies.chess.search import CHESS
from tokengeo.studies.chess.task import ChessTask


@dataclass(frozen=True)
class Params:
    """How the model's move is read, and which probes are used."""

    seed: int
    task: ChessTask
    negatives: str
    inverse_penalty: float

    @classmethod
    def from_config(cls, config: ChessConfig, job: Wildcards) -> "Params":
        task = ChessTask.from_config(config)
        return cls(
            config.seed_of("controls"), task, config.probes.negatives, config.probes.inverse_penalty
        )


def run(job: Job, params: Params) -> None:
    pairs, shards = job.table(POOL_PAIRS), job.array_shards(PROBE_ACTIVATIONS)
    pairs = pairs[pairs["negatives"] == params.negatives]
    trained = set(pairs["label"])
    positions = params.task.problems(job.table(POSITIONS))
    greedy = job.table(FORKS.greedy, ["game", "text", "finish", "tokens", "pieces"])

    removals: dict[int, Removal] = {}
    move_tokens: list[tuple[int, int]] = []  # with their games
    with spooled_rows(shards, 0, job.folder) as read, threadpool_limits(1):
        probe_of = cache(partial(_fit, pairs, read, params.inverse_penalty))
        for game, text, finish, tokens, pieces in greedy.itertuples(index=False):
            answer = read_completion(params.task, positions[game], text, finish).answer
            if answer is None:
                continue
            board, move = positions[game].board, chess.Move.from_uci(answer)
            rng = generator(params.seed, Stream.PIECE_REMOVAL, game)
            if removal := plan_removal(board, move.from_square, trained, probe_of, rng):
                removals[game] = removal
                written = tokens_of_move(board, move, tokens, pieces)
                move_tokens += [(game, token) for token in written]
    print(f"A piece can be removed in {len(removals)} of {len(greedy)} positions.")

    planned = removals.values()
    vectors = np.array([removal.vectors for removal in planned], np.float32)
    shape = len(planned), len(DIRECTIONS), shards[0].shape("y")[-1]
    with write_arrays(job.outputs[REMOVAL_PLAN], {"layer": int(shards[0]["layer"][0])}) as plan:
        plan.put("game", ["position"], np.array(list(removals), np.int64))
        plan.put("label", ["position"], np.array([each.label for each in planned], str))
        plan.put("other_label", ["position"], np.array([each.other_label for each in planned], str))
        plan.put("direction", ["direction"], DIRECTIONS)
        plan.put("vector", ["position", "direction", "dim"], vectors.reshape(shape))
        games, token_ids = np.array(move_tokens, np.int64).reshape(-1, 2).T
        plan.put("move_token", ["move_token"], token_ids)
        plan.put("move_token_game", ["move_token"], games)


def _fit(pairs: pd.DataFrame, read: RowReader, inverse_penalty: float, label: str) -> LabelProbe:
    from tokengeo.probes.linear import fit_probe

    training = pairs[(pairs["label"] == label) & (pairs["split"] == "train")]
    positives = read(training["positive_row"].to_numpy())
    negatives = read(training["negative_row"].to_numpy())
    is_positive = np.repeat([True, False], len(training))
    probe = fit_probe(np.concatenate([positives, negatives]), is_positive, inverse_penalty)
    return LabelProbe(probe.weight, positives.mean(axis=0) - negatives.mean(axis=0))


def edited_shards(config: ChessConfig) -> list[Wildcards]:
    """The first few shards of each model's positions."""
    return [job for job in CHESS.shards(config) if job.shard < config.claims.removal_shards]


STAGE: Stage[ChessConfig, Params] = Stage(
    name="plan_removal", jobs=edited_shards, params=Params.from_config, run=run, version=2
)
