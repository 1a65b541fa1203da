"""Seeded continuations from both tokens of each planned swap."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from tokengeo.forks.rows import RowMaker
from tokengeo.forks.sampling.draws import Drawing, Start, sample
from tokengeo.forks.sampling.outputs import SamplingOutputs
from tokengeo.forks.study import ForkStudy
from tokengeo.forks.task import AnyAsking
from tokengeo.models.backends import backend_options, open_backend
from tokengeo.models.chat import Chat
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Config, Stage, Wildcards
from tokengeo.setup.fetched import fetched_model
from tokengeo.setup.outputs import MODEL


@dataclass(frozen=True)
class Params:
    """How continuations are sampled and finished."""

    task: AnyAsking
    backend: str
    backend_options: Mapping[str, Any]
    dtype: str
    chat: Chat
    max_new_tokens: int
    drawing: Drawing

    @classmethod
    def from_config(cls, study: ForkStudy[Config], config: Config, job: Wildcards) -> "Params":
        model, sampling = config.models[job.model], study.sampling(config)
        return cls(
            task=study.asking(config),
            backend=model.backend,
            backend_options=backend_options(config, model.backend),
            dtype=model.dtype,
            chat=Chat.of(model),
            max_new_tokens=study.search(config).max_new_tokens,
            drawing=Drawing(config.seed, sampling.continuations, sampling.temperature),
        )


def run(study: ForkStudy[Any], job: Job, params: Params) -> None:
    from tokengeo.forks.prompting import Prompting

    outputs, key = SamplingOutputs(study.outputs), study.outputs.problem
    starts = _starts(job, outputs)
    if not starts:
        job.write(outputs.samples, [])
        return

    model = fetched_model(job.path(MODEL))
    prompting = Prompting.open(model, params.task, params.chat, params.max_new_tokens)
    problems = prompting.problems(job.table(study.prompts))
    context = prompting.needed_context(problems.values(), study.how_to_shorten)
    stored = job.table(study.outputs.greedy, [key, "tokens"])
    greedy = {problem: tokens.tolist() for problem, tokens in stored.itertuples(index=False)}

    rows, row_maker = [], RowMaker(study.outputs, prompting.decode)
    settings = model.folder, params.dtype, prompting.limits, context, job.runtime
    with open_backend(params.backend, *settings) as backend:
        for start, number, completion in sample(backend, problems, greedy, starts, params.drawing):
            which = {key: start.problem, "step": start.step, "token": start.token, "number": number}
            rows.append(which | row_maker.completion(completion))
    job.write(outputs.samples, rows)


def _starts(job: Job, outputs: SamplingOutputs) -> list[Start]:
    planned = job.table(outputs.plan)
    return [
        Start(*row)
        for token in ("token1", "token2")
        for row in planned[[outputs.forks.problem, "step", token]].to_numpy().tolist()
    ]


def stage(study: ForkStudy[Config]) -> Stage[Config, Params]:
    """This stage for one study."""
    return Stage(
        name=f"{study.rule_prefix}sample_continuations",
        jobs=study.sampled_shards,
        params=partial(Params.from_config, study),
        run=partial(run, study),
        version=1,
    )
