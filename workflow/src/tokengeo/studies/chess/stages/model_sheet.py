"""One table of every model's headline geometry, to draw them side by side."""

from dataclasses import dataclass

import pandas as pd

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, once
from tokengeo.store.tables import read_table
from tokengeo.studies.chess.analysis.outputs import MODEL_SHEET, SHEET_TABLES
from tokengeo.studies.chess.config import STUDY, ChessConfig


@dataclass(frozen=True)
class Params:
    """Which charge mode is shown."""

    charge: str

    @classmethod
    def from_config(cls, config: ChessConfig, job: Wildcards) -> "Params":
        return cls(config.holonomy.charge)


def run(job: Job, params: Params) -> None:
    sheet = pd.concat(
        read_table(path).assign(model=model, table=name)
        for name, declared in SHEET_TABLES.items()
        for model, path in job.by_model(declared).items()
    )
    columns = [column.name for column in MODEL_SHEET.columns]
    job.write(MODEL_SHEET, sheet.loc[sheet["charge_mode"] == params.charge, columns])


STAGE = Stage(name="model_sheet", jobs=once(STUDY), params=Params.from_config, run=run)
