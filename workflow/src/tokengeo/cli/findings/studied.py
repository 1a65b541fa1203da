"""What a finished run says of one model in one study."""

import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from tokengeo.notebook.runs import Run
from tokengeo.report.gallery import Listing
from tokengeo.report.sections import Json, Sections
from tokengeo.store.files import read_record
from tokengeo.store.tables import read_table
from tokengeo.studies.chess.analysis.outputs import SUMMARY as CHESS_SUMMARY
from tokengeo.studies.questions.outputs import SUMMARY as QUESTIONS_SUMMARY
from tokengeo.studies.spelling.analysis.outputs import SUMMARY as SPELLING_SUMMARY

SUMMARIES = {"chess": CHESS_SUMMARY, "questions": QUESTIONS_SUMMARY, "spelling": SPELLING_SUMMARY}


@dataclass(frozen=True)
class Studied:
    """One model in one study."""

    run: Run
    study: Sections
    model: str
    docs: Path  # where its figures are copied to

    @property
    def name(self) -> str:
        """As readers know it, which its name in the config need not be."""
        return str(self.run.config["models"][self.model]["source"]).rpartition("/")[2]

    @cached_property
    def summary(self) -> Json:
        """Its `summary.json`."""
        return read_record(self._path(SUMMARIES[self.study.study].path))

    @cached_property
    def claims(self) -> dict[str, Json]:
        """Its verdicts by id."""
        claims = self.run.claims
        is_own = claims["id"].str.startswith(self.study.claim_letter)
        own = claims[is_own & (claims["model"] == self.model)]
        return {
            row["id"]: {str(key): value for key, value in row.dropna().items()}
            for _, row in own.iterrows()
        }

    def listing(self, figure: str) -> Listing:
        """Of one of the study's figures."""
        (found,) = (g.listings[figure] for g in self.study.galleries if figure in g.listings)
        return found

    def table(self, figure: str) -> pd.DataFrame:
        """The table behind a figure."""
        return read_table(self._path(self.listing(figure).table.path))

    def copy_figure(self, figure: str) -> str:
        """Into the docs. Returns its path there."""
        path = f"figures/{self.study.study}_{figure}.png"
        (self.docs / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self._path(self.listing(figure).png.path), self.docs / path)
        return path

    def _path(self, declared: str) -> Path:
        return self.run.folder / declared.format(model=self.model)
