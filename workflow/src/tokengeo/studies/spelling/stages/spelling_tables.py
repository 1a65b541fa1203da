"""The table behind each spelling figure of one model, and the model's summary."""

from dataclasses import dataclass

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.store.files import write_record
from tokengeo.studies.spelling.analysis.lookup import lookup
from tokengeo.studies.spelling.analysis.outputs import LOOKUP, SUMMARY
from tokengeo.studies.spelling.analysis.results import SpellingResults
from tokengeo.studies.spelling.analysis.summary import Setup, summarise
from tokengeo.studies.spelling.config import STUDY, SpellingConfig
from tokengeo.studies.spelling.galleries import RESULTS
from tokengeo.studies.spelling.prompting.templates import read_prompt


@dataclass(frozen=True)
class Params:
    """The tokens to show, and how the model was prompted."""

    seed: int
    examples: tuple[str, ...]
    glitch_tokens: tuple[str, ...]
    setup: Setup

    @classmethod
    def from_config(cls, config: SpellingConfig, job: Wildcards) -> "Params":
        spelling = config.spelling
        setup = Setup(
            definition=read_prompt(config, "definition"),
            dtype=config.models[job.model].dtype,
            first_letter=read_prompt(config, "first_letter"),
            limit=spelling.definition_tokens,
        )
        # The run's own seed, so that the probes meet the edits that the prompts met.
        return cls(config.seed, tuple(spelling.examples), tuple(spelling.glitch_tokens), setup)


def run(job: Job, params: Params) -> None:
    results = SpellingResults(job, params.seed, params.examples)
    tables = RESULTS.write_tables(job, results)
    write_record(job.outputs[LOOKUP], lookup(results))
    summary = summarise(results, tables, params.glitch_tokens, params.setup)
    write_record(job.outputs[SUMMARY], summary)


STAGE: Stage[SpellingConfig, Params] = Stage(
    name="spelling_tables",
    jobs=per_model(STUDY),
    params=Params.from_config,
    run=run,
    also_runs=RESULTS.modules,
)
