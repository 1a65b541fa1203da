"""Pairs of the pool's positions in which a piece came to a square, and stayed or has gone."""

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, once
from tokengeo.studies.chess.config import STUDY
from tokengeo.studies.chess.games.departed import draw_departed_pairs
from tokengeo.studies.chess.outputs import COVERAGE, DEPARTED_PAIRS, POOL_ROWS, PROBE_GAMES
from tokengeo.studies.chess.stages.select_pool import Params


def run(job: Job, params: Params) -> None:
    moves, covered = job.table(PROBE_GAMES).set_index("game")["moves"], job.table(COVERAGE)
    probed = set(covered.loc[covered["trained"] & (covered["negatives"] == "random"), "label"])
    pairs = draw_departed_pairs(
        job.table(POOL_ROWS), moves, probed, params.targets, params.minimum, params.seed
    )
    job.write(DEPARTED_PAIRS, pairs.astype(dict.fromkeys(pairs.columns[:3], "category")))
    print(f"{pairs['label'].nunique()} labels have departed negatives, in {len(pairs)} pairs.")


STAGE = Stage(name="select_departed", jobs=once(STUDY), params=Params.from_config, run=run)
