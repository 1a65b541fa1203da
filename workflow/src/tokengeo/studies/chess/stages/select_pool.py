"""The balanced pool, and each probe's examples."""

from dataclasses import dataclass

from tokengeo.errors import UserError
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, once
from tokengeo.studies.chess.config import ChessConfig
from tokengeo.studies.chess.games.examples import coverage, draw_pairs, trainable, used_rows
from tokengeo.studies.chess.games.pool import select_pool
from tokengeo.studies.chess.outputs import COVERAGE, POOL_PAIRS, POOL_ROWS, PROBE_GAMES


@dataclass(frozen=True)
class Params:
    """The games that each label should have in each split, and the least that will do."""

    seed: int
    min_ply: int
    targets: dict[str, int]
    minimum: dict[str, int]

    @classmethod
    def from_config(cls, config: ChessConfig, job: Wildcards) -> "Params":
        section = config.probe_set
        return cls(
            config.seed_of("probe_splits"), section.min_ply, section.targets(), section.minimum()
        )


def run(job: Job, params: Params) -> None:
    games, minimum = job.table(PROBE_GAMES)["moves"].tolist(), params.minimum
    # The order of the splits decides the random draws, and a fingerprint does not see it.
    targets = dict(sorted(params.targets.items()))
    pool = select_pool(games, targets, params.min_ply, params.seed)
    drawn = draw_pairs(pool, targets, params.seed)
    covered = coverage(drawn, minimum)
    pairs = trainable(drawn, covered)
    if pairs.empty:
        raise UserError(
            f"No label has {minimum['train']} training and {minimum['test']} test games among "
            f"{len(games)} games. Raise games.count, or give more in games.pgn."
        )
    job.write(POOL_ROWS, used_rows(pool, pairs))
    job.write(POOL_PAIRS, pairs)
    job.write(COVERAGE, covered)
    print("Labels covered:", covered.groupby("negatives")["trained"].sum().to_dict())


STAGE = Stage(name="select_pool", jobs=once(), params=Params.from_config, run=run, version=1)
