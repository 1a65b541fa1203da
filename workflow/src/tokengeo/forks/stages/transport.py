"""Blurriness and |q| for every swap, and q itself for the significant ones."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tokengeo.config.schema import CoreConfig
from tokengeo.forks.outputs import CHARGE_MODES, RESIDUALS
from tokengeo.forks.ranks import is_runner_up
from tokengeo.forks.spaces import has_q
from tokengeo.forks.study import ForkStudy
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Config, Stage, Wildcards, per_model
from tokengeo.progress import track
from tokengeo.store.arrays import Arrays, ArrayWriter, write_arrays

# Is given the number of points so far, and q of the next ones.
OnPoints = Callable[[int, NDArray[Any]], None]


# Declares further arrays beside q, such as a study's couplings to probes, given the points' keys.
Extension = Callable[[Job, ArrayWriter, pd.DataFrame], OnPoints]


@dataclass(frozen=True)
class Params:
    """The config's `holonomy`, without the charge mode: both are computed."""

    epsilon: float
    rows: str
    keep_disagreements: bool

    @classmethod
    def from_config(cls, config: CoreConfig, job: Wildcards) -> "Params":
        section = config.holonomy
        return cls(section.epsilon, section.rows, section.keep_disagreements)


def run(study: ForkStudy[Any], extension: Extension | None, job: Job, params: Params) -> None:
    from tokengeo.forks.displacements import displacements

    outputs, keys = study.outputs, study.outputs.swap_keys
    shards = job.array_shards(outputs.activations)
    swaps = _swap_table(shards, keys, job.table(outputs.answers, [*keys, "significant"]))
    significant = swaps["significant"].to_numpy(bool, na_value=False) & has_q(shards[0])
    blurriness, degenerate = np.empty(len(swaps)), np.empty(len(swaps), bool)
    norms = np.empty((len(swaps), len(CHARGE_MODES), len(RESIDUALS)))

    attributes = {**vars(params), "layer": shards[0].attrs["layer"]}
    with write_arrays(job.outputs[outputs.q], attributes) as store:
        points = swaps.loc[significant, keys]
        _declare(store, points, width=shards[0].shape("y_greedy")[-1])
        on_points = extension(job, store, points) if extension else None
        swaps_done = points_done = 0
        for shard in track(shards, "shards transported"):
            for block in displacements(shard, params.rows, params.epsilon):
                place = slice(swaps_done, swaps_done + len(block.q))
                blurriness[place], degenerate[place] = block.blurriness, block.degenerate
                norms[place] = np.linalg.norm(block.q, axis=-1)
                kept = block.q[significant[place]]
                store.fill("q", points_done, kept)
                if on_points:
                    on_points(points_done, kept)
                swaps_done, points_done = place.stop, points_done + len(kept)

        trusted = swaps["top_pair_agrees"].to_numpy(bool) | params.keep_disagreements
        used = significant & trusted & ~degenerate & is_runner_up(outputs, swaps)
        store.put("used", ["point"], used[significant])

    for i, mode in enumerate(CHARGE_MODES):
        for j, residual in enumerate(RESIDUALS):
            swaps[f"q_norm_{mode}_{residual}"] = norms[:, i, j]
    job.write(
        outputs.holonomy, swaps.assign(blurriness=blurriness, degenerate=degenerate, used=used)
    )


def _swap_table(shards: list[Arrays], keys: list[str], answers: pd.DataFrame) -> pd.DataFrame:
    """A row for each swap, in the shards' order."""
    names = [*keys, "token1", "token2", "p1", "p2", "top_pair_agrees"]
    swaps = pd.concat([pd.DataFrame({name: shard[name] for name in names}) for shard in shards])
    swaps = swaps.merge(answers, on=keys, how="left", validate="one_to_one")
    return swaps.assign(charge=4 * swaps["p1"] * swaps["p2"])


def _declare(store: ArrayWriter, points: pd.DataFrame, width: int) -> None:
    store.put("charge_mode", ["charge_mode"], CHARGE_MODES)
    store.put("residual", ["residual"], RESIDUALS)
    for key in points.columns:
        store.put(key, ["point"], points[key])
    shape = len(points), len(CHARGE_MODES), len(RESIDUALS), width
    store.create("q", ["point", "charge_mode", "residual", "dim"], shape, "f4")


def stage(study: ForkStudy[Config], extension: Extension | None = None) -> Stage[Config, Params]:
    """This stage for one study. Without an extension, it reads nothing but the swap search's."""
    return Stage(
        name=f"{study.rule_prefix}transport",
        jobs=per_model(study.name),
        params=Params.from_config,
        run=partial(run, study, extension),
        also_runs=(extension.__module__,) if extension else (),
    )
