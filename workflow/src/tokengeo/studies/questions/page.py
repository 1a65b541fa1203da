"""The questions study's parts of the page."""

from pathlib import Path

from tokengeo.pipeline.job import Job
from tokengeo.report.curves.view import draw_curve
from tokengeo.report.sections import Json, Sections, records_by_model, shelves_by_model
from tokengeo.report.sources import MODENBACH
from tokengeo.report.swap_contents import SwapContents, rows_by_model
from tokengeo.studies.questions import generated
from tokengeo.studies.questions.config import STUDY
from tokengeo.studies.questions.galleries import GALLERIES, GEOMETRY
from tokengeo.studies.questions.outputs import EXPLORER, SUMMARY


def read(job: Job, config: Json) -> SwapContents:
    summaries = records_by_model(job, SUMMARY)
    explorer = shelves_by_model(job, EXPLORER)
    for shelves in explorer.values():
        for _, curve in shelves["curves"].entries:
            view = curve.pop("view")
            curve.update(drawing=draw_curve(view, on_page=True), forks=view["forks"])
    return SwapContents(
        summaries=summaries,
        setting=_setting(config["questions"]["file"] or ""),
        prompt=next((summary["first_prompt"] for summary in summaries.values()), ""),
        headlines={model: _headline(summary) for model, summary in summaries.items()},
        extents={model: _extent(summary) for model, summary in summaries.items()},
        explorer=explorer,
        predictors=rows_by_model(job, GEOMETRY.listings["fork_predictors"].table),
        provenance={},
    )


def _setting(file: str) -> str:
    if file == generated.NAME:
        return "The task is to answer generated word problems."
    return f"The task is to answer the questions in {Path(file).name}."


def _headline(summary: Json) -> str:
    sentences = []
    if summary["graded"]:
        sentences.append(f"{summary['right']:,} of its {summary['graded']:,} answers are right.")
    elif forced := summary["forced_graded"]:
        sentences.append(
            f"It marks no answer by itself, and {summary['forced_right']:,} of its {forced:,} "
            "forced answers are right."
        )
    if not (curves := summary["curves"]):
        return " ".join([*sentences, "No question was sampled, so no fork is known."])
    sentences.append(f"{curves['with_a_fork']:,} of {curves['curves']:,} questions have a fork.")
    if early := curves["settled_from_the_start"]:
        sentences.append(f"{early:,} of {curves['answered']:,} answers are settled from the start.")
    if quartiles := curves["settled_quartiles"]:
        which = "Of the others, the typical one" if early else "The typical answer"
        sentences.append(f"{which} is settled after {quartiles[1]:.0%} of its text.")
    return " ".join(sentences)


def _extent(summary: Json) -> str:
    sampled = summary["curves"]["curves"] if summary["curves"] else 0
    curves = f"Answer curves were sampled for {sampled:,} of {summary['questions']:,} questions."
    return f"{curves} {_extent_of_swaps(summary)}"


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
        "The model answers each question once. Samples from many places in that text give its "
        "answer curve, and confirm the forks at which the answer is decided. The claims ask "
        "whether the holonomy, a rotation that the source proposes for chess, has any structure "
        "here, predicts the forks, or can change an answer."
    ),
    source=MODENBACH,
    subject="the holonomy",
    claim_letter="Q",
    templates=Path(__file__).with_name("templates"),
    galleries=GALLERIES,
    read=read,
)
