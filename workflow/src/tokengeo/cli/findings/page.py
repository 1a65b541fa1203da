"""The page itself. Its template holds no result: each number and conclusion comes from a run."""

import re
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tokengeo.cli.findings.pictures import Picture
from tokengeo.cli.findings.settling import Settling
from tokengeo.cli.findings.studied import Studied
from tokengeo.notebook.runs import open_run
from tokengeo.report.summaries import percent
from tokengeo.studies.registry import SECTIONS


def write_findings(folders: Sequence[Path], docs: Path) -> None:
    """Write `findings.md` and its figures into `docs`. Each study's first model has the figures."""
    runs = [open_run(folder) for folder in folders]
    studied = {
        study.study: [
            Studied(run, study, model, docs)
            for run in runs
            for model in run.models
            if study.study in run.config["models"][model]["studies"]
        ]
        for study in SECTIONS
    }
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters.update(as_text=as_text, percent=percent)
    page = environment.get_template("page.md.jinja").render(
        runs=[run.config["run"] for run in runs],
        studied=studied,
        pictures=list(filter(None, map(Picture.of, [*studied["chess"], *studied["questions"]]))),
        settlings=[Settling(model) for model in studied["questions"] if model.summary["curves"]],
    )
    (docs / "findings.md").write_text(page.strip() + "\n", encoding="utf-8")


def as_text(text: str) -> str:
    """A model's token must not become markup."""
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", text)
