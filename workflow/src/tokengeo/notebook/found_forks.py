"""What a search outside a run has found."""

import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from tokengeo.forks.curves.continuing import Row
from tokengeo.forks.stages.parse_answers import Graded
from tokengeo.forks.swap_table import swap_table
from tokengeo.notebook.model_process import SearchedQuestion
from tokengeo.pipeline.inventory import NotMadeError
from tokengeo.store.outputs import Output, Table
from tokengeo.store.tables import Rows, write_table
from tokengeo.studies.questions.outputs import CURVES, FORKS, GRADED_SWAPS, QUESTIONS
from tokengeo.studies.questions.stages.grade_answers import graded_swaps
from tokengeo.studies.questions.swap_columns import SWAP_COLUMNS
from tokengeo.studies.questions.task import QuestionTask


@dataclass(frozen=True)
class FoundForks:
    """The questions, their completions and their answers, all in one order."""

    task: QuestionTask
    questions: pd.DataFrame
    searched: list[SearchedQuestion]
    graded: Graded
    curves: dict[Table, list[Row]]  # the rows of all questions; empty without a budget
    has_geometry: bool = False

    def table(self) -> pd.DataFrame:
        """As `Run.swaps`: the run's tables go to a scratch folder, where its code reads them."""
        columns = [column.name for column in FORKS.answers.columns]
        answers = pd.DataFrame(self.graded.rows, columns=columns)
        tables: dict[Table, Rows] = {
            QUESTIONS: self.questions,
            FORKS.greedy: [question.greedy for question in self.searched],
            FORKS.swaps: [swap for question in self.searched for swap in question.swaps],
            FORKS.answers: self.graded.rows,
            GRADED_SWAPS: graded_swaps(self.task, self.task.problems(self.questions), answers),
        }
        if self.curves:
            tables[CURVES.alternatives] = self.curves[CURVES.alternatives]
        with tempfile.TemporaryDirectory() as scratch:
            files: dict[Output, list[Path]] = {}
            for declared, rows in tables.items():
                files[declared] = [path := Path(scratch, f"{len(files)}.parquet")]
                write_table(path, declared, rows)
            geometry = (lambda _: self._geometry()) if self.has_geometry else None
            return swap_table(SWAP_COLUMNS, partial(_among, files), geometry)

    def _geometry(self) -> pd.DataFrame:
        swaps = [swap for question in self.searched for swap in question.swaps]
        keys = pd.DataFrame(swaps, columns=FORKS.swap_keys, dtype=int)
        if not swaps:
            return keys.assign(entropy=0.0, blurriness=0.0)
        from tokengeo.geometry.rotation import holonomy

        parts = [question.geometry for question in self.searched if question.swaps]
        found = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        charge = 4 * found["p1"] * found["p2"]
        blurriness = holonomy(found["z"], found["v1"], found["v2"], charge).blurriness
        return keys.assign(entropy=found["entropy"], blurriness=blurriness)


def _among(files: dict[Output, list[Path]], declared: Output) -> list[Path]:
    """What only a run's further stages make adds no column."""
    if declared not in files:
        raise NotMadeError(declared.path)
    return files[declared]
