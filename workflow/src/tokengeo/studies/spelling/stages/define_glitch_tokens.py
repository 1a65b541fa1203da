"""Definitions of the post's glitch tokens, for a model that has GPT-J's vocabulary."""

import pandas as pd

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.setup.fetched import model_folder
from tokengeo.setup.outputs import MODEL
from tokengeo.studies.spelling.config import STUDY, SpellingConfig
from tokengeo.studies.spelling.glitch_tokens import post_glitch_tokens
from tokengeo.studies.spelling.lexicon import Lexicon
from tokengeo.studies.spelling.outputs import GLITCH_DEFINITIONS
from tokengeo.studies.spelling.prompting.definitions import DefinitionParams, define
from tokengeo.studies.spelling.prompting.templates import check_prompts_fit
from tokengeo.studies.spelling.prompting.trials import sample


def run(job: Job, params: DefinitionParams) -> None:
    lexicon = Lexicon.of(job)
    glitch = post_glitch_tokens(lexicon.tokens)
    if glitch.empty:
        job.write(GLITCH_DEFINITIONS, [])
        return

    prompts = [params.first_letter_prompt, params.definition_prompt]
    others = sample(lexicon.tokens, prompts, params.seed).drop(glitch.index, errors="ignore")
    groups = [glitch.assign(group="glitch"), others.head(len(glitch)).assign(group="ordinary")]
    trials = pd.concat(groups)[["group", "token"]].assign(edit="none", amount=0.0, letter="")
    trials = define(lexicon, trials, params, model_folder(job.path(MODEL)), job.runtime)
    job.write(GLITCH_DEFINITIONS, trials)


def jobs(config: SpellingConfig) -> list[Wildcards]:
    """One for each model, whose vocabulary is not known until the run has begun."""
    return per_model(STUDY)(config) if config.spelling.post_glitch_tokens else []


STAGE = Stage[SpellingConfig, DefinitionParams](
    name="define_glitch_tokens",
    jobs=jobs,
    params=DefinitionParams.from_config,
    run=run,
    version=2,
    check=check_prompts_fit,
)
