"""Write the findings page of finished runs: `python -m tokengeo.cli.findings RUN… docs`."""

import argparse
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tokengeo.cli.findings_pictures import PictureFindings, copy_figure
from tokengeo.errors import UserError
from tokengeo.notebook.runs import Run, open_run
from tokengeo.report.sections import Json, Sections
from tokengeo.report.summaries import records
from tokengeo.store.files import read_record
from tokengeo.studies.chess import galleries as chess
from tokengeo.studies.chess.analysis.outputs import SUMMARY as CHESS_SUMMARY
from tokengeo.studies.questions.outputs import SUMMARY as QUESTIONS_SUMMARY
from tokengeo.studies.registry import SECTIONS
from tokengeo.studies.spelling import galleries as spelling
from tokengeo.studies.spelling.analysis.outputs import SUMMARY as SPELLING_SUMMARY
from tokengeo.verdicts.tally import OUTCOMES

SUMMARIES = {"chess": CHESS_SUMMARY, "questions": QUESTIONS_SUMMARY, "spelling": SPELLING_SUMMARY}
# Shown for the first model of each study.
FIGURES = {
    "chess": [chess.GEOMETRY.listings["ablations"]],
    "questions": [],
    "spelling": [
        spelling.RESULTS.listings["pushback_curves"],
        spelling.RESULTS.listings["switch_positions"],
    ],
}


@dataclass(frozen=True)
class ModelFindings:
    """One model in one study."""

    name: str
    source: str
    summary: Json
    claims: Sequence[Json]
    predictors: Sequence[Json]  # of forks; only on questions


@dataclass(frozen=True)
class Section:
    """One study in one run."""

    study: Sections
    config: Json
    models: Sequence[ModelFindings]
    captions: dict[str, str]  # by the file's name in the docs' `figures` folder


def write_findings(folders: Sequence[Path], docs: Path) -> None:
    """Write `findings.md` and its figures into `docs`, with the runs in the order given."""
    runs = [open_run(folder) for folder in folders]
    sections = [section for run in runs for section in _sections(run, docs)]
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["as_text"] = as_text
    page = environment.get_template("findings.md.jinja").render(
        runs=[run.config["run"] for run in runs],
        pictures=[picture for run in runs for picture in PictureFindings.in_run(run, docs)],
        sections=sections,
        outcomes=OUTCOMES,
    )
    (docs / "findings.md").write_text(page.strip() + "\n", encoding="utf-8")


def as_text(text: str) -> str:
    """A model's token must not become markup."""
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", text)


def _sections(run: Run, docs: Path) -> list[Section]:
    sections = []
    for study in SECTIONS:
        names = [m for m in run.models if study.study in run.config["models"][m]["studies"]]
        if names:
            models = [_model_findings(run, study, name) for name in names]
            captions = {
                copy_figure(listing, run, names[0], docs): listing.caption
                for listing in FIGURES[study.study]
            }
            sections.append(Section(study, run.config, models, captions))
    return sections


def _model_findings(run: Run, study: Sections, model: str) -> ModelFindings:
    claims = run.claims
    own = claims[(claims["model"] == model) & claims["id"].str.startswith(study.claim_letter)]
    predictors: Sequence[Json] = []
    if study.study == "questions":
        predictors = records(run.table("questions/figures/fork_predictors", model))
    return ModelFindings(
        name=model,
        source=run.config["models"][model]["source"],
        summary=read_record(run.folder / SUMMARIES[study.study].path.format(model=model)),
        claims=[
            {str(key): value for key, value in row.dropna().items()} for _, row in own.iterrows()
        ],
        predictors=predictors,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+")
    parser.add_argument("docs", type=Path)
    arguments = parser.parse_args()
    try:
        write_findings(arguments.runs, arguments.docs)
    except UserError as error:
        sys.exit(f"tokengeo: {error}")
