"""Blurriness and |q| at every step of the base completions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards
from tokengeo.progress import track
from tokengeo.store.arrays import Arrays
from tokengeo.studies.questions.config import QuestionsConfig
from tokengeo.studies.questions.outputs import FORKS, STATE
from tokengeo.studies.questions.search import SEARCH

STEPS_AT_ONCE = 1024


@dataclass(frozen=True)
class Params:
    """Of the config's `holonomy`."""

    epsilon: float
    rows: str

    @classmethod
    def from_config(cls, config: QuestionsConfig, job: Wildcards) -> "Params":
        return cls(config.holonomy.epsilon, config.holonomy.rows)


def run(job: Job, params: Params) -> None:
    shards = track(job.array_shards(STATE.states), "shards transported")
    job.write(STATE.geometry, pd.concat(_geometry(shard, params) for shard in shards))


def _geometry(shard: Arrays, params: Params) -> pd.DataFrame:
    from tokengeo.geometry.rotation import holonomy

    states = pd.DataFrame({name: shard[name] for name in (FORKS.problem, "step")})
    steps = states[states.duplicated(FORKS.problem, keep="last")].reset_index(drop=True)
    steps[["token1", "token2"]] = shard["top_tokens"]
    steps[["p1", "p2"]] = shard["top_probabilities"]
    steps = steps.assign(entropy=shard["entropy"], charge=4 * steps["p1"] * steps["p2"])

    frames, charges, blocks = shard["frame"], steps["charge"].to_numpy(), []
    names = ["z", f"{params.rows}1", f"{params.rows}2", "g", "y"]
    wanted = pd.Index(shard["vector"].tolist()).get_indexer(pd.Index(names))
    for start in range(0, len(steps), STEPS_AT_ONCE):
        # JAX compiles once per shape, so the last block is padded with the first rows.
        rows = np.arange(start, start + STEPS_AT_ONCE) % len(steps)
        z, v1, v2, g, y = frames[rows][:, wanted].swapaxes(0, 1)
        varying = holonomy(z, v1, v2, charges[rows], g, params.epsilon)
        frozen = holonomy(z, v1, v2, charges[rows], None, params.epsilon)
        columns = {"blurriness": varying.blurriness, "degenerate": varying.degenerate}
        for name, mode in (("varying", varying), ("frozen", frozen)):
            q = np.full_like(y, np.nan) if np.isnan(y).all() else mode.displace(y)
            columns[f"q_norm_{name}"] = np.linalg.norm(q, axis=1)
        blocks.append(pd.DataFrame(columns))
    return steps.join(pd.concat(blocks, ignore_index=True))


STAGE: Stage[QuestionsConfig, Params] = Stage(
    name="questions_step_geometry", jobs=SEARCH.sampled_models, params=Params.from_config, run=run
)
