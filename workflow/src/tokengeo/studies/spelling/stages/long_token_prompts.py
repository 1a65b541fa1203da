"""First letters of long tokens under pushback, and with a further letter erased."""

from dataclasses import dataclass
from functools import partial

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.setup.fetched import model_folder
from tokengeo.setup.outputs import MODEL
from tokengeo.studies.spelling.config import STUDY, SpellingConfig
from tokengeo.studies.spelling.lexicon import Lexicon
from tokengeo.studies.spelling.long_tokens import ask_long_tokens, long_tokens
from tokengeo.studies.spelling.outputs import LONG_TOKEN_TRIALS
from tokengeo.studies.spelling.prompting.templates import check_prompts_fit, read_prompt
from tokengeo.studies.spelling.prompting.trials import sample


@dataclass(frozen=True)
class Params:
    """How many tokens are asked, and at which k."""

    seed: int
    dtype: str
    first_letter_prompt: str
    tokens: int
    pushback_k: list[float]

    @classmethod
    def from_config(cls, config: SpellingConfig, job: Wildcards) -> "Params":
        return cls(
            seed=config.seed,
            dtype=config.models[job.model].dtype,
            first_letter_prompt=read_prompt(config, "first_letter"),
            tokens=config.spelling.samples.long_tokens,
            pushback_k=sorted(set(map(float, config.spelling.pushback_k))),
        )


def run(job: Job, params: Params) -> None:
    from tokengeo.studies.spelling.prompting.asking import ask_first_letter, open_prompter

    lexicon, prompt = Lexicon.of(job), params.first_letter_prompt
    tokens = long_tokens(sample(lexicon.tokens, [prompt], params.seed)).head(params.tokens)
    if tokens.empty:
        job.write(LONG_TOKEN_TRIALS, [])
        return
    prompter = open_prompter(model_folder(job.path(MODEL)), params.dtype, job.runtime)
    editor, ask = lexicon.editor(params.seed), partial(ask_first_letter, prompter, prompt)
    job.write(LONG_TOKEN_TRIALS, ask_long_tokens(lexicon, editor, tokens, params.pushback_k, ask))


def jobs(config: SpellingConfig) -> list[Wildcards]:
    """One for each model, unless the sample is empty."""
    return per_model(STUDY)(config) if config.spelling.samples.long_tokens else []


STAGE = Stage[SpellingConfig, Params](
    name="long_token_prompts",
    jobs=jobs,
    params=Params.from_config,
    run=run,
    version=2,
    check=check_prompts_fit,
)
