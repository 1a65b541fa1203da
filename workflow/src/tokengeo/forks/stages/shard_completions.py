"""The base completions and, if they are greedy, the swap search."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from tokengeo.forks.bases import base_completions
from tokengeo.forks.curves.continuing import Drawing
from tokengeo.forks.rows import RowMaker
from tokengeo.forks.search import SwapRule
from tokengeo.forks.study import ForkStudy
from tokengeo.forks.task import AnyAsking
from tokengeo.models.backends import backend_options, open_backend
from tokengeo.models.chat import Chat
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Config, Stage, Wildcards
from tokengeo.setup.ask_server import backend_runtime, check_any_server
from tokengeo.setup.fetched import fetched_model, preview_for_backend
from tokengeo.setup.outputs import MODEL
from tokengeo.store.files import write_record


@dataclass(frozen=True)
class Params:
    """The settings of one shard."""

    task: AnyAsking
    backend: str
    backend_options: Mapping[str, Any]
    dtype: str
    chat: Chat
    max_new_tokens: int
    swaps: SwapRule | Drawing  # a base that is drawn has no swaps

    @classmethod
    def from_config(cls, study: ForkStudy[Config], config: Config, job: Wildcards) -> "Params":
        model, section = config.models[job.model], study.search(config)
        drawing = Drawing.of(config.seed, study.sampling(config))
        rule = SwapRule.of(config.seed, section, study.branches(config))
        return cls(
            task=study.asking(config),
            backend=model.backend,
            backend_options=backend_options(config, model.backend),
            dtype=model.backend_dtype,
            chat=Chat.of(model),
            max_new_tokens=section.max_new_tokens,
            swaps=drawing if study.samples_base(config) else rule,
        )


def run(study: ForkStudy[Any], job: Job, params: Params) -> None:
    from tokengeo.forks.prompting import Prompting

    started = time.monotonic()
    model = fetched_model(job.path(MODEL))
    prompting = Prompting.open(model, params.task, params.chat, params.max_new_tokens)
    prompts = job.table(study.prompts)
    problems, given = prompting.problems(prompts), prompting.given_completions(prompts)
    context = prompting.needed_context(problems.values(), study.how_to_shorten)

    rows, piece = RowMaker(study.outputs, prompting.decode), prompting.tokenizer.piece
    settings = model.folder, params.dtype, prompting.limits, context, backend_runtime(job)
    with open_backend(params.backend, *settings) as backend:
        ready = time.monotonic()
        results = list(base_completions(backend, prompting, problems, given, params.swaps))
        seconds = {"start_seconds": ready - started, "search_seconds": time.monotonic() - ready}

    greedy = [rows.greedy(found, problems[found.problem].prompt, piece) for found in results]
    job.write(study.outputs.greedy, greedy)
    job.write(study.outputs.swaps, [row for found in results for row in rows.swaps(found, piece)])
    generated = sum(found.generated_tokens for found in results)
    cost = {"generated_tokens": generated, **seconds, **backend.facts()}
    write_record(job.outputs[study.outputs.cost], cost)


def check(study: ForkStudy[Config], config: Config, job: Wildcards) -> None:
    """Every prompt must fit the model's context, with its completion and its forced answer."""
    from tokengeo.forks.prompting import Prompting

    params = Params.from_config(study, config, job)
    model = preview_for_backend(config, job.model)
    prompting = Prompting.open(model, params.task, params.chat, params.max_new_tokens)
    prompts = study.preview_problems(config)
    context = prompting.needed_context(prompting.problems(prompts).values(), study.how_to_shorten)
    prompting.given_completions(prompts)
    check_any_server(config, job, context)


def stage(study: ForkStudy[Config]) -> Stage[Config, Params]:
    """This stage for one study."""
    return Stage(
        name=f"{study.rule_prefix}shard_completions",
        jobs=study.shards,
        params=partial(Params.from_config, study),
        run=partial(run, study),
        version=1,
        check=partial(check, study),
    )
