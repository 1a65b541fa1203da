"""The questions study's parts of the page."""

from pathlib import Path

from tokengeo.pipeline.job import Job
from tokengeo.report.sections import Json, Sections, records_by_model
from tokengeo.report.sources import MODENBACH
from tokengeo.report.swap_contents import SwapContents, explorer_fields
from tokengeo.studies.questions.config import STUDY
from tokengeo.studies.questions.galleries import GALLERIES, GEOMETRY
from tokengeo.studies.questions.outputs import EXPLORER, SUMMARY


def read(job: Job, config: Json) -> SwapContents:
    summaries = records_by_model(job, SUMMARY)
    return SwapContents(
        summaries=summaries,
        extents={model: _extent(summary) for model, summary in summaries.items()},
        **explorer_fields(job, EXPLORER, GEOMETRY.listings["fork_predictors"].table),
        provenance={},
    )


def _extent(summary: Json) -> str:
    swaps = summary["swaps"]
    return (
        f"{swaps['swaps']:,} swaps were tried on {summary['questions']:,} questions. "
        f"{swaps['significant']:,} are forks, in {summary['questions_with_a_fork']:,} questions. "
        f"{swaps['compared_as'].get('forced', 0):,} swaps were compared by forced answers, and "
        f"{swaps['swaps'] - swaps['compared']:,} could not be compared."
    )


SECTIONS = Sections(
    study=STUDY,
    title="Questions",
    about=(
        "The model answers each question, and swaps find the tokens at which its answer forks. "
        "The claims ask whether the source's geometry, which was proposed for chess, has any "
        "structure at those forks, predicts them, or can cause one."
    ),
    sources=(MODENBACH,),
    claim_letter="Q",
    templates=Path(__file__).with_name("templates"),
    galleries=GALLERIES,
    read=read,
)
