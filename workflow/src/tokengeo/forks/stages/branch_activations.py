"""z, both residuals and the charge's gradient at every swap, so that later stages need no model."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokengeo.config.schema import CoreConfig
from tokengeo.forks.study import ForkStudy
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Config, Stage, Wildcards
from tokengeo.progress import track
from tokengeo.setup.fetched import check_layer, fetched_model
from tokengeo.setup.outputs import MODEL
from tokengeo.store.arrays import write_arrays


@dataclass(frozen=True)
class Params:
    """The model's precision, and its layer if the config fixes one."""

    dtype: str
    layer: int | None

    @classmethod
    def from_config(cls, config: CoreConfig, job: Wildcards) -> "Params":
        model = config.models[job.model]
        return cls(model.dtype, model.layer)


def run(study: ForkStudy[Any], job: Job, params: Params) -> None:
    from tokengeo.models.activations import swap_activations, token_rows, volumes
    from tokengeo.models.language_model import job_model

    fetched, key = fetched_model(job.path(MODEL)), study.outputs.problem
    layer = params.layer or _default_layer(study, job, fetched.description.layers)
    fetched.description.check_layer(layer, "The layer")
    greedy = job.table(study.outputs.greedy, [key, "prompt", "tokens", "runner_up"]).set_index(key)
    swaps = job.table(study.outputs.swaps, [*study.outputs.swap_keys, "token1", "token2"])
    model = job_model(fetched.folder, params.dtype, job.runtime.device)

    per_swap = _empty_arrays(len(swaps), model.unembedding.shape[1], fetched.description.width)
    matrices = {"embedding": model.embedding, "unembedding": model.unembedding}
    problem_of_step: list[object] = []
    step_volumes: dict[str, list[float]] = {name: [] for name in matrices}
    for problem, own_swaps in track(list(swaps.groupby(key)), "completions read"):
        prompt, tokens, runners_up = (greedy[name][problem].tolist() for name in greedy.columns)
        steps, swapped = own_swaps["step"].tolist(), own_swaps["token2"].tolist()
        found = swap_activations(model, prompt, tokens, steps, swapped, layer)
        z_by_step = found.pop("z_by_step")
        problem_of_step += [problem] * len(z_by_step)
        for name, matrix in matrices.items():
            step_volumes[name].extend(volumes(z_by_step, matrix, tokens, runners_up))
        for name, values in found.items():
            per_swap[name][own_swaps.index] = values

    used_tokens = np.union1d(swaps["token1"], swaps["token2"])
    attributes = {"layer": layer, "device": model.device}
    with write_arrays(job.outputs[study.outputs.activations], attributes) as store:
        for name in swaps.columns:
            store.put(name, ["swap"], swaps[name])
        for name, values in per_swap.items():
            dim = "dim" if values.shape[-1] == model.unembedding.shape[1] else "residual_dim"
            store.put(name, ["swap", dim][: values.ndim], values)
        store.put("token", ["token"], used_tokens)
        store.put(f"step_{key}", ["greedy_step"], np.array(problem_of_step, np.int64))
        for name, matrix in matrices.items():
            store.put(name, ["token", "dim"], token_rows(matrix, used_tokens.tolist()))
            store.put(f"{name}_volume", ["greedy_step"], step_volumes[name])


def middle_layer(layers: int) -> int:
    """Where y is read unless the config or the study names a layer."""
    return (layers + 1) // 2


def _default_layer(study: ForkStudy[Any], job: Job, layers: int) -> int:
    return int(job.record(study.layer)["layer"]) if study.layer else middle_layer(layers)


def _empty_arrays(swaps: int, z_width: int, y_width: int) -> dict[str, NDArray[Any]]:
    widths = {"z": z_width, "g": z_width, "y_greedy": y_width, "y_branch": y_width}
    vectors = {name: np.empty((swaps, width), np.float32) for name, width in widths.items()}
    numbers = {name: np.empty(swaps) for name in ("p1", "p2", "entropy")}
    return {**vectors, **numbers, "top_pair_agrees": np.empty(swaps, bool)}


def stage(study: ForkStudy[Config]) -> Stage[Config, Params]:
    """This stage for one study."""
    return Stage(
        name=f"{study.rule_prefix}branch_activations",
        jobs=study.shards,
        params=Params.from_config,
        run=partial(run, study),
        version=1,
        check=check_layer,
    )
