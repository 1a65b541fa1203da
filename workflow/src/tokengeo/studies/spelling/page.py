"""The spelling study's parts of the page."""

from pathlib import Path

from tokengeo.pipeline.job import Job
from tokengeo.report.sections import Contents, Json, Sections, records_by_model
from tokengeo.report.shelves import Shelf
from tokengeo.report.sources import WATKINS_AND_BLOOM
from tokengeo.report.summaries import percent
from tokengeo.studies.spelling.analysis.outputs import LOOKUP, SUMMARY
from tokengeo.studies.spelling.config import STUDY
from tokengeo.studies.spelling.galleries import CHECKPOINTS, RESULTS
from tokengeo.studies.spelling.outputs import SENTENCE_MODEL


def read(job: Job, config: Json) -> Contents:
    sentence_model = job.record(SENTENCE_MODEL) if job.paths(SENTENCE_MODEL) else None
    summaries = records_by_model(job, SUMMARY)
    lookups = records_by_model(job, LOOKUP)
    return Contents(
        summaries=summaries,
        setting="The task is to name the first letter of a token, whose embedding may be edited.",
        prompt=next((summary["setup"]["first_letter"] for summary in summaries.values()), ""),
        headlines={model: _headline(summary) for model, summary in summaries.items()},
        extents={model: _extent(summary) for model, summary in summaries.items()},
        explorer={
            model: {"lookup": Shelf("the token lookup", 1, [("all", lookup)])}
            for model, lookup in lookups.items()
        },
        provenance={"sentence_model": sentence_model},
    )


def _headline(summary: Json) -> str:
    by_probes, by_prompt = summary["probe_accuracy"]["by_cosine"], summary["prompt"]
    return (
        f"Probes read the first letter of {percent(by_probes['held_out'])} of held-out tokens. "
        f"Asked for it, the model is right {percent(by_prompt['accuracy'])} of the time."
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
        "A model sees tokens and not letters, yet it can spell. The source says that probes read "
        "a token's letters from its embedding. It then moves the embedding away from its first "
        "letter, which it calls pushback, and says that the model names another letter of the "
        "token while the token keeps its meaning."
    ),
    source=WATKINS_AND_BLOOM,
    subject="spelling",
    claim_letter="S",
    templates=Path(__file__).with_name("templates"),
    galleries=(RESULTS, CHECKPOINTS),
    read=read,
)
