"""The directions to add to the residual at a few swaps of one shard (claim C12).

Swaps are chosen whether or not they are significant, and q's direction is taken in the limit of
small epsilon, so that neither the answer parser nor epsilon makes a model generate again.
"""

import numpy as np
import pandas as pd

from tokengeo.geometry.ablations import span_frame, unit
from tokengeo.geometry.rotation import holonomy
from tokengeo.stages.job import Job
from tokengeo.store.arrays import Arrays, write_arrays

DIRECTIONS = ("varying", "frozen", "in_span", "out_of_span")
SMALL_EPSILON = 1e-5


def run(job: Job, *, seed: int, shard: int, per_position: int, rows: str) -> None:
    store, rng = Arrays(job.input("activations")), np.random.default_rng([seed, 8, shard])
    games = pd.Series(store["game"])[store["top_pair_agrees"]].sample(frac=1, random_state=rng)
    chosen = np.sort(games.groupby(games).head(per_position).index.to_numpy(int))
    z, g, y, p1, p2 = (store[name][chosen] for name in ("z", "g", "y_greedy", "p1", "p2"))
    v1, v2 = (
        store[rows][np.searchsorted(store["token"], store[name][chosen])]
        for name in ("token1", "token2")
    )

    q = [holonomy(z, v1, v2, 4 * p1 * p2, slope, SMALL_EPSILON).displace(y) for slope in (g, None)]
    frame, noise = span_frame(z, v1, v2), rng.standard_normal(z.shape)
    in_span = (frame @ (frame.mT @ noise[..., None]))[..., 0]
    vectors = (
        unit(np.stack([*q, in_span, noise - in_span], axis=1))
        * np.linalg.norm(y, axis=1)[:, None, None]
    )
    kept = vectors.any(axis=2).all(axis=1)
    with write_arrays(job.output("plan"), {"layer": store.attrs["layer"]}) as plan:
        for name in ("game", "step"):
            plan.put(name, ["point"], store[name][chosen][kept])
        plan.put("direction", ["direction"], DIRECTIONS)
        plan.put("vector", ["point", "direction", "dim"], vectors[kept].astype(np.float32))
