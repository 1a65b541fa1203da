"""Definitions of the post's glitch tokens, for a model that has GPT-J's vocabulary."""

from dataclasses import dataclass

import pandas as pd

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.setup.fetched import model_folder
from tokengeo.setup.outputs import MODEL
from tokengeo.studies.spelling.config import STUDY, SpellingConfig
from tokengeo.studies.spelling.glitch_tokens import post_glitch_tokens
from tokengeo.studies.spelling.lexicon import Lexicon
from tokengeo.studies.spelling.outputs import GLITCH_DEFINITIONS
from tokengeo.studies.spelling.prompting.templates import check_prompts_fit, read_prompt
from tokengeo.studies.spelling.prompting.trials import sample


@dataclass(frozen=True)
class Params:
    """How the tokens are defined, and the seed that picks the ordinary ones."""

    seed: int
    dtype: str
    first_letter_prompt: str
    definition_prompt: str
    definition_tokens: int

    @classmethod
    def from_config(cls, config: SpellingConfig, job: Wildcards) -> "Params":
        return cls(
            seed=config.seed,
            dtype=config.models[job.model].dtype,
            first_letter_prompt=read_prompt(config, "first_letter"),
            definition_prompt=read_prompt(config, "definition"),
            definition_tokens=config.spelling.definition_tokens,
        )


def run(job: Job, params: Params) -> None:
    lexicon = Lexicon.of(job)
    glitch = post_glitch_tokens(lexicon.tokens)
    if glitch.empty:
        job.write(GLITCH_DEFINITIONS, [])
        return

    from tokengeo.studies.spelling.prompting.asking import (
        ask_definition,
        ask_first_letter,
        open_prompter,
    )

    prompts = [params.first_letter_prompt, params.definition_prompt]
    others = sample(lexicon.tokens, prompts, params.seed).drop(glitch.index, errors="ignore")
    groups = [glitch.assign(group="glitch"), others.head(len(glitch)).assign(group="ordinary")]
    trials = pd.concat(groups)[["group", "token"]].assign(edit="none", amount=0.0, letter="")
    vectors = lexicon.edited(trials, lexicon.editor(params.seed))
    trials = lexicon.annotate(trials, vectors)

    folder = model_folder(job.path(MODEL))
    prompter = open_prompter(folder, params.dtype, job.runtime)
    trials = ask_first_letter(prompter, params.first_letter_prompt, trials, vectors)
    trials = ask_definition(
        prompter,
        params.definition_prompt,
        trials,
        vectors,
        folder=folder,
        max_tokens=params.definition_tokens,
    )
    job.write(GLITCH_DEFINITIONS, trials)


def jobs(config: SpellingConfig) -> list[Wildcards]:
    """One for each model, whose vocabulary is not known until the run has begun."""
    return per_model(STUDY)(config) if config.spelling.post_glitch_tokens else []


STAGE = Stage[SpellingConfig, Params](
    name="define_glitch_tokens",
    jobs=jobs,
    params=Params.from_config,
    run=run,
    version=2,
    check=check_prompts_fit,
)
