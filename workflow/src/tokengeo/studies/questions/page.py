"""The questions study's parts of the page."""

from pathlib import Path

from tokengeo.pipeline.job import Job
from tokengeo.report.curves.view import draw_curve
from tokengeo.report.sections import Json, Sections, records_by_model
from tokengeo.report.sources import MODENBACH
from tokengeo.report.swap_contents import SwapContents, explorer_fields
from tokengeo.studies.questions.config import STUDY
from tokengeo.studies.questions.galleries import GALLERIES, GEOMETRY
from tokengeo.studies.questions.outputs import EXPLORER, SUMMARY


def read(job: Job, config: Json) -> SwapContents:
    summaries = records_by_model(job, SUMMARY)
    fields = explorer_fields(job, EXPLORER, GEOMETRY.listings["fork_predictors"].table)
    for run in fields["explorer"].values():
        for curve in run["curves"].values():
            view = curve.pop("view")
            curve.update(drawing=draw_curve(view, on_page=True), forks=view["forks"])
    return SwapContents(
        summaries=summaries,
        extents={model: _extent(summary) for model, summary in summaries.items()},
        provenance={},
        **fields,
    )


def _extent(summary: Json) -> str:
    return f"{_extent_of_curves(summary)} {_extent_of_swaps(summary)}"


def _extent_of_curves(summary: Json) -> str:
    if not (curves := summary["curves"]):
        return f"None of the {summary['questions']:,} questions was sampled, so no fork is known."
    return (
        f"Answer curves were sampled for {curves['curves']:,} of {summary['questions']:,} "
        f"questions. Forks: {curves['forks']:,}, in {curves['with_a_fork']:,} of those."
    )


def _extent_of_swaps(summary: Json) -> str:
    swaps = summary["swaps"]
    if not swaps["swaps"]:
        return "No swap was tried."
    return (
        f"Of {swaps['swaps']:,} swaps, {swaps['significant']:,} are flips. "
        f"{swaps['compared_as'].get('forced', 0):,} swaps were compared by forced answers, and "
        f"{swaps['swaps'] - swaps['compared']:,} could not be compared."
    )


SECTIONS = Sections(
    study=STUDY,
    title="Questions",
    about=(
        "Samples along each completion give its answer curve, and confirm the forks at which the "
        "answer is decided. Swaps find the flips of the greedy answer, most of which are chance. "
        "The claims ask whether the source's geometry, which was proposed for chess, has any "
        "structure at the flips, predicts the forks, or can change an answer."
    ),
    sources=(MODENBACH,),
    claim_letter="Q",
    templates=Path(__file__).with_name("templates"),
    galleries=GALLERIES,
    read=read,
)
