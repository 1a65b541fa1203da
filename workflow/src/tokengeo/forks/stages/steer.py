"""Completions with each planned direction added to the greedy token's residual."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokengeo.forks.rows import RowMaker
from tokengeo.forks.study import ForkStudy
from tokengeo.forks.task import AnyAsking
from tokengeo.models.backends.protocol import Fork
from tokengeo.models.chat import Chat
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Config, Stage, Wildcards
from tokengeo.setup.fetched import fetched_model
from tokengeo.setup.outputs import MODEL
from tokengeo.store.arrays import Arrays


@dataclass(frozen=True)
class Params:
    """How completions are finished, and the sizes to add."""

    task: AnyAsking
    dtype: str
    chat: Chat
    max_new_tokens: int
    sizes: list[float]

    @classmethod
    def from_config(cls, study: ForkStudy[Config], config: Config, job: Wildcards) -> "Params":
        model = config.models[job.model]
        return cls(
            task=study.asking(config),
            dtype=model.dtype,
            chat=Chat.of(model),
            max_new_tokens=study.search(config).max_new_tokens,
            sizes=sorted(set(study.steering(config).steering_sizes)),
        )


@dataclass(frozen=True)
class _Trial:
    problem: int
    step: int
    direction: str
    size: float
    vector: NDArray[Any]


def run(study: ForkStudy[Any], job: Job, params: Params) -> None:
    from tokengeo.forks.prompting import Prompting
    from tokengeo.models.backends.transformers_backend import open_backend

    outputs, key = study.outputs, study.outputs.problem
    model, plan = fetched_model(job.path(MODEL)), job.arrays(outputs.steering_plan)
    prompting = Prompting.open(model, params.task, params.chat, params.max_new_tokens)
    problems = prompting.problems(job.table(study.prompts))
    greedy = job.table(outputs.greedy, [key, "tokens"]).set_index(key)["tokens"]
    trials = _trials(plan, key, params.sizes)
    steered = list(dict.fromkeys(trial.problem for trial in trials))

    rows, row_maker = [], RowMaker(outputs, prompting.decode)
    with open_backend(model.folder, params.dtype, prompting.limits, 0, job.runtime) as backend:
        size = backend.group_size([problems[number] for number in steered]) if steered else 1
        for start in range(0, len(steered), size):
            group = steered[start : start + size]
            backend.adopt([problems[n] for n in group], [greedy[n].tolist() for n in group])
            batch = [trial for trial in trials if trial.problem in group]
            forks = [
                Fork(group.index(t.problem), t.step, int(greedy[t.problem][t.step])) for t in batch
            ]
            nudges = [(plan.attrs["layer"], trial.vector) for trial in batch]
            for trial, completion in zip(batch, backend.resume(forks, nudges), strict=True):
                which = {key: trial.problem, "step": trial.step}
                added = {"direction": trial.direction, "size": trial.size}
                rows.append(which | added | row_maker.completion(completion))
    job.write(outputs.steered, rows)


def _trials(plan: Arrays, key: str, sizes: list[float]) -> list[_Trial]:
    """At each point, one run with nothing added and one for each direction and size."""
    trials, names = [], plan["direction"].tolist()
    points = zip(plan[key].tolist(), plan["step"].tolist(), plan["vector"], strict=True)
    for problem, step, vectors in points:
        trials.append(_Trial(problem, step, "zero", 0.0, np.zeros_like(vectors[0])))
        for name, vector in zip(names, vectors, strict=True):
            trials += [_Trial(problem, step, name, size, vector * size) for size in sizes]
    return trials


def stage(study: ForkStudy[Config]) -> Stage[Config, Params]:
    """This stage for one study."""
    return Stage(
        name=f"{study.rule_prefix}steer",
        jobs=study.steered_shards,
        params=partial(Params.from_config, study),
        run=partial(run, study),
        version=1,
    )
