"""Definitions of edited, ordinary and unusual tokens."""

from dataclasses import dataclass

import pandas as pd

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model, per_shard
from tokengeo.setup.fetched import model_folder
from tokengeo.setup.outputs import MODEL
from tokengeo.studies.spelling.config import STUDY, SpellingConfig
from tokengeo.studies.spelling.lexicon import Lexicon
from tokengeo.studies.spelling.outputs import DEFINITION_TRIALS, LETTER_TRIALS
from tokengeo.studies.spelling.prompting.definitions import DefinitionParams, define
from tokengeo.studies.spelling.prompting.templates import check_prompts_fit
from tokengeo.studies.spelling.prompting.trials import (
    definition_trials,
    sample,
    shard_of,
    words_to_define,
)


@dataclass(frozen=True)
class Params(DefinitionParams):
    """Which tokens are defined, under which edits, and how."""

    shard: int
    shards: int
    words: int
    near_centroid: int
    glitch_tokens: list[str]
    definition_k: list[float]
    addition_sizes: list[float]

    @classmethod
    def from_config(cls, config: SpellingConfig, job: Wildcards) -> "Params":
        section = config.spelling
        return cls(
            **vars(DefinitionParams.from_config(config, job)),
            shard=job.shard,
            shards=section.shards,
            words=section.samples.definitions,
            near_centroid=section.samples.near_centroid,
            glitch_tokens=section.glitch_tokens,
            definition_k=sorted(set(map(float, section.definition_k))),
            addition_sizes=sorted(set(section.addition_sizes)),
        )


def run(job: Job, params: Params) -> None:
    lexicon, seed = Lexicon.of(job), params.seed
    words = words_to_define(job.table(LETTER_TRIALS), params.words, seed)
    unedited = _unedited_groups(lexicon.tokens, params)
    trials = definition_trials(words, unedited, params.definition_k, params.addition_sizes, seed)
    trials = shard_of(trials, params.shard, params.shards)
    trials = define(lexicon, trials, params, model_folder(job.path(MODEL)), job.runtime)
    job.write(DEFINITION_TRIALS, trials)


def _unedited_groups(tokens: pd.DataFrame, params: Params) -> dict[str, list[int]]:
    """Two groups of unusual tokens, and as their control as many ordinary ones as the larger."""
    ordered = sample(tokens, [params.first_letter_prompt, params.definition_prompt], params.seed)
    groups = {
        "near centroid": tokens.nsmallest(params.near_centroid, "distance"),
        "glitch": tokens[tokens["text"].isin(params.glitch_tokens)],
        "ordinary": ordered.head(max(params.near_centroid, len(params.glitch_tokens))),
    }
    return {name: group["token"].tolist() for name, group in groups.items()}


STAGE = Stage[SpellingConfig, Params](
    name="define_tokens",
    jobs=per_shard(per_model(STUDY), lambda config: config.spelling.shards),
    params=Params.from_config,
    run=run,
    version=2,
    check=check_prompts_fit,
)
