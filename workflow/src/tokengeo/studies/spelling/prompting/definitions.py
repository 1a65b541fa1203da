"""Ask a model for the first letter and the definition of edited tokens."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tokengeo.config.runtime import Runtime
from tokengeo.pipeline.stage import Wildcards
from tokengeo.studies.spelling.config import SpellingConfig
from tokengeo.studies.spelling.lexicon import Lexicon
from tokengeo.studies.spelling.prompting.templates import read_prompt


@dataclass(frozen=True)
class DefinitionParams:
    """How tokens are defined, and the seed of their samples and edits."""

    seed: int
    dtype: str
    first_letter_prompt: str
    definition_prompt: str
    definition_tokens: int

    @classmethod
    def from_config(cls, config: SpellingConfig, job: Wildcards) -> "DefinitionParams":
        return cls(
            seed=config.seed,
            dtype=config.models[job.model].dtype,
            first_letter_prompt=read_prompt(config, "first_letter"),
            definition_prompt=read_prompt(config, "definition"),
            definition_tokens=config.spelling.definition_tokens,
        )


def define(
    lexicon: Lexicon, trials: pd.DataFrame, params: DefinitionParams, folder: Path, runtime: Runtime
) -> pd.DataFrame:
    """Add what the probes and the model in `folder` make of each trial, with its `definition`."""
    from tokengeo.models.description import stop_tokens
    from tokengeo.studies.spelling.prompting.asking import ask_first_letter, open_prompter

    vectors = lexicon.edited(trials, lexicon.editor(params.seed))
    trials = lexicon.annotate(trials, vectors)
    prompter = open_prompter(folder, params.dtype, runtime)
    trials = ask_first_letter(prompter, params.first_letter_prompt, trials, vectors)
    stops, limit = stop_tokens(folder) | prompter.tokenizer.end_tokens(), params.definition_tokens
    lines = prompter.first_lines(params.definition_prompt, list(vectors), limit, stops)
    return trials.assign(definition=pd.Series(lines, trials.index, dtype=str))
