"""The subsample of the pool on which layers are compared. It holds no test game."""

from dataclasses import dataclass

import numpy as np

from tokengeo.errors import UserError
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards
from tokengeo.randomness import Stream, generator
from tokengeo.studies.chess.config import STUDY, ChessConfig
from tokengeo.studies.chess.games.examples import draw_pairs
from tokengeo.studies.chess.games.labels import SIDE_LABEL, game_labels
from tokengeo.studies.chess.games.pool import Pool
from tokengeo.studies.chess.outputs import POOL_ROWS, PROBE_GAMES, SWEEP_PAIRS, SWEEP_ROWS

LEAST_PAIRS = 2
SPLITS = ["train", "validation"]


@dataclass(frozen=True)
class Params:
    """The size of the subsample."""

    seed: int
    games: int
    labels: int
    negatives: str

    @classmethod
    def from_config(cls, config: ChessConfig, job: Wildcards) -> "Params":
        sweep = config.sweep
        return cls(
            config.seed_of("probe_splits"), sweep.games, sweep.labels, config.probes.negatives
        )


def swept_models(config: ChessConfig) -> list[Wildcards]:
    """A job for each model whose layer the config leaves open."""
    return [Wildcards(name) for name in config.studying(STUDY) if not config.models[name].layer]


def run(job: Job, params: Params) -> None:
    rows, moves = job.table(POOL_ROWS), job.table(PROBE_GAMES).set_index("game")["moves"]
    rows = rows[rows["split"].isin(SPLITS)]
    shuffled = generator(params.seed, Stream.SWEEP_GAMES).permutation(rows["game"].unique())
    chosen = shuffled[: params.games]
    rows = rows[rows["game"].isin(chosen)].reset_index(drop=True)
    truth = [game_labels(moves[game])[plies] for game, plies in rows.groupby("game")["ply"]]

    # The pool's own pairs would seldom have both of their games in the subsample.
    pairs = draw_pairs(
        Pool(rows, np.concatenate(truth)), dict.fromkeys(SPLITS, params.games), params.seed
    )
    pairs = pairs[(pairs["negatives"] == params.negatives) & (pairs["label"] != SIDE_LABEL)]
    counts = pairs.groupby(["label", "split"], observed=False).size().unstack("split")
    counts = counts[(counts[SPLITS] >= LEAST_PAIRS).all(axis=1)]
    if counts.empty:
        raise UserError(
            f"No label has training and validation examples among the sweep's {len(chosen)} "
            "games. Raise sweep.games, or set each model's `layer`."
        )
    pairs = pairs[pairs["label"].isin(counts.sum(axis=1).nlargest(params.labels).index)]
    used = np.union1d(pairs["positive_row"], pairs["negative_row"])
    ids = {name: rows["row"].to_numpy()[pairs[name]] for name in ("positive_row", "negative_row")}
    job.write(SWEEP_ROWS, rows.iloc[used])
    job.write(SWEEP_PAIRS, pairs.assign(**ids))


STAGE = Stage(
    name="select_sweep",
    jobs=lambda config: [Wildcards()] if swept_models(config) else [],
    params=Params.from_config,
    run=run,
    version=1,
)
