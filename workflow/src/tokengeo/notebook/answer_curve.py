"""One completion's answer curve, for a notebook."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from tokengeo.errors import UserError
from tokengeo.notebook.curve_display import curve_html
from tokengeo.notebook.curve_text import curve_text
from tokengeo.store.outputs import Table
from tokengeo.studies.questions.outputs import CURVES, FORKS


@dataclass(frozen=True, repr=False, eq=False)
class AnswerCurve:
    """Each data frame has this question's rows of one of a run's tables."""

    completion: str
    table: pd.DataFrame  # of `curve`
    forks: pd.DataFrame
    fork_samples: pd.DataFrame
    sentences: pd.DataFrame
    alternatives: pd.DataFrame
    steps: pd.DataFrame
    settled: pd.DataFrame

    @classmethod
    def of(cls, question: int, rows_of: Callable[[Table], pd.DataFrame]) -> "AnswerCurve":
        """`rows_of` gives that question's part of a table."""
        if rows_of(CURVES.settled).empty:
            raise UserError(f"There is no curve of question {question}.")
        (completion,) = rows_of(FORKS.greedy)["text"]
        names = "curve", "forks", "fork_samples", "sentences", "alternatives", "steps", "settled"
        tables = (rows_of(getattr(CURVES, name)).drop(columns="question") for name in names)
        return cls(completion, *tables)

    def __repr__(self) -> str:
        return curve_text(self)

    def _repr_html_(self) -> str:
        tables = self.steps, self.table, self.forks, self.sentences, self.settled
        return curve_html(self.completion, *tables)
