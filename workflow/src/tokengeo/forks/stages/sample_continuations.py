"""Sample along each base completion, wherever its curve and its forks need it most."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from tokengeo.forks.comparison import Grader
from tokengeo.forks.curves.continuing import Continuer, CurveRule
from tokengeo.forks.curves.outputs import CurveOutputs
from tokengeo.forks.search import groups
from tokengeo.forks.study import ForkStudy
from tokengeo.forks.task import AnyAsking, AnyTask
from tokengeo.models.backends import backend_options, open_backend
from tokengeo.models.chat import Chat
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Config, Stage, Wildcards
from tokengeo.setup.ask_server import backend_runtime, check_any_server
from tokengeo.setup.fetched import fetched_model
from tokengeo.setup.outputs import MODEL
from tokengeo.store.tables import read_rows


@dataclass(frozen=True)
class Params:
    """How continuations are sampled, and how their answers are read, which steers the sampler."""

    asking: AnyAsking
    task: AnyTask
    use_forced: bool
    backend: str
    backend_options: Mapping[str, Any]
    dtype: str
    chat: Chat
    max_new_tokens: int
    curve: CurveRule

    @classmethod
    def from_config(cls, study: ForkStudy[Config], config: Config, job: Wildcards) -> "Params":
        model, search = config.models[job.model], study.search(config)
        return cls(
            asking=study.asking(config),
            task=study.task(config),
            use_forced=search.uses_forced_answers,
            backend=model.backend,
            backend_options=backend_options(config, model.backend),
            dtype=model.backend_dtype,
            chat=Chat.of(model),
            max_new_tokens=search.max_new_tokens,
            curve=CurveRule.of(config.seed, search, study.branches(config), study.sampling(config)),
        )


def run(study: ForkStudy[Any], job: Job, params: Params) -> None:
    from tokengeo.forks.curves.sampled import SampledBase, spend
    from tokengeo.forks.prompting import Prompting

    search, rule, prompts = study.outputs, params.curve, job.table(study.prompts)
    model = fetched_model(job.path(MODEL))
    prompting = Prompting.open(model, params.asking, params.chat, params.max_new_tokens)
    problems, asked = prompting.problems(prompts), params.task.problems(prompts)
    context = prompting.needed_context(problems.values(), study.how_to_shorten)
    bases = {row[search.problem]: row for row in read_rows(job.path(search.greedy))}

    done: list[SampledBase] = []
    settings = model.folder, params.dtype, prompting.limits, context, backend_runtime(job)
    with open_backend(params.backend, *settings) as backend:
        for group in groups(backend, problems):
            continuer, sampled = Continuer(backend, prompting, group, bases, rule, search), {}
            for number, steps in continuer.steps().items():
                grader = Grader(params.task, asked[number], params.use_forced)
                sampled[number] = SampledBase(
                    grader, search, bases[number], steps, rule.by_sentence
                )
            spend(sampled, continuer.sample, rule.budget)
            done += sampled.values()
    outputs = CurveOutputs(search)
    job.write(outputs.steps, [step for base in done for step in base.steps])
    job.write(outputs.samples, [sample for base in done for sample in base.samples])


def stage(study: ForkStudy[Config]) -> Stage[Config, Params]:
    """This stage for one study."""
    return Stage(
        name=f"{study.rule_prefix}sample_continuations",
        jobs=study.sampled_shards,
        params=partial(Params.from_config, study),
        run=partial(run, study),
        version=2,
        check=check_any_server,
    )
