"""The spelling study's parts of the page."""

from pathlib import Path

from tokengeo.pipeline.job import Job
from tokengeo.report.sections import Contents, Json, Sections, records_by_model
from tokengeo.report.sources import WATKINS_AND_BLOOM
from tokengeo.studies.spelling.analysis.outputs import LOOKUP, SUMMARY
from tokengeo.studies.spelling.config import STUDY
from tokengeo.studies.spelling.galleries import CHECKPOINTS, RESULTS
from tokengeo.studies.spelling.outputs import SENTENCE_MODEL


def read(job: Job, config: Json) -> Contents:
    sentence_model = job.record(SENTENCE_MODEL) if job.paths(SENTENCE_MODEL) else None
    summaries = records_by_model(job, SUMMARY)
    return Contents(
        summaries=summaries,
        extents={model: _extent(summary) for model, summary in summaries.items()},
        explorer=records_by_model(job, LOOKUP),
        provenance={"sentence_model": sentence_model},
    )


def _extent(summary: Json) -> str:
    return (
        f"Probes were fitted on the embeddings of {summary['roman_tokens']:,} all-Roman tokens, "
        f"less those held out. The model was asked for the first letter of "
        f"{summary['prompt']['tokens']:,}."
    )


SECTIONS = Sections(
    study=STUDY,
    title="Spelling",
    about=(
        "A model sees tokens and not letters, yet it can spell. The source says that linear "
        "probes read a token's letters from its embedding, and that pushback along a probe "
        "changes the letter that the model names while the token keeps its meaning."
    ),
    sources=(WATKINS_AND_BLOOM,),
    claim_letter="S",
    templates=Path(__file__).with_name("templates"),
    galleries=(RESULTS, CHECKPOINTS),
    read=read,
)
