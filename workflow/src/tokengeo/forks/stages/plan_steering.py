"""The directions to add to the residual at a few swaps."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tokengeo.forks.outputs import CHARGE_MODES
from tokengeo.forks.ranks import is_runner_up
from tokengeo.forks.spaces import has_q
from tokengeo.forks.study import ForkStudy
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Config, Stage, Wildcards
from tokengeo.randomness import Stream, generator
from tokengeo.store.arrays import write_arrays

DIRECTIONS = (*CHARGE_MODES, "in_span", "out_of_span")
# Swaps are chosen whether or not they are significant, and q's direction is taken in the limit of
# small epsilon, so that neither the answer reader nor epsilon makes a model generate again.
SMALL_EPSILON = 1e-5


@dataclass(frozen=True)
class Params:
    """The settings of one shard."""

    seed: int
    shard: int
    per_problem: int
    rows: str

    @classmethod
    def from_config(cls, study: ForkStudy[Config], config: Config, job: Wildcards) -> "Params":
        per_problem = study.steering(config).steered_per_position
        return cls(config.seed_of("controls"), job.shard, per_problem, config.holonomy.rows)


def run(study: ForkStudy[Any], job: Job, params: Params) -> None:
    from tokengeo.geometry.ablations import span_frame, unit
    from tokengeo.geometry.rotation import holonomy

    store, key = job.arrays(study.outputs.activations), study.outputs.problem
    rng = generator(params.seed, Stream.STEERING, params.shard)
    steerable = store["top_pair_agrees"] & is_runner_up(study.outputs, store) & has_q(store)
    problems = pd.Series(store[key])[steerable].sample(frac=1, random_state=rng)
    chosen = np.sort(problems.groupby(problems).head(params.per_problem).index.to_numpy(int))

    z = store["z"][chosen]
    y = store["y_greedy"][chosen].reshape(z.shape)  # of another width only if none is chosen
    charge = 4 * store["p1"][chosen] * store["p2"][chosen]
    v1 = store[params.rows][np.searchsorted(store["token"], store["token1"][chosen])]
    v2 = store[params.rows][np.searchsorted(store["token"], store["token2"][chosen])]
    varying = holonomy(z, v1, v2, charge, store["g"][chosen], SMALL_EPSILON).displace(y)
    frozen = holonomy(z, v1, v2, charge, None, SMALL_EPSILON).displace(y)

    frame, noise = span_frame(z, v1, v2), rng.standard_normal(z.shape)
    in_span = (frame @ (frame.mT @ noise[..., None]))[..., 0]
    directions = unit(np.stack([varying, frozen, in_span, noise - in_span], axis=1))
    vectors = directions * np.linalg.norm(y, axis=1)[:, None, None]
    has_every_direction = vectors.any(axis=2).all(axis=1)

    attributes = {"layer": store.attrs["layer"]}
    with write_arrays(job.outputs[study.outputs.steering_plan], attributes) as plan:
        for name in (key, "step"):
            plan.put(name, ["point"], store[name][chosen][has_every_direction])
        plan.put("direction", ["direction"], DIRECTIONS)
        kept = vectors[has_every_direction].astype(np.float32)
        plan.put("vector", ["point", "direction", "dim"], kept)


def stage(study: ForkStudy[Config]) -> Stage[Config, Params]:
    """This stage for one study."""
    return Stage(
        name=f"{study.rule_prefix}plan_steering",
        jobs=study.steered_shards,
        params=partial(Params.from_config, study),
        run=partial(run, study),
        version=1,
    )
