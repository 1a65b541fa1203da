"""The letter probes' scores for every model and checkpoint, in one table."""

from dataclasses import dataclass

import pandas as pd

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, once
from tokengeo.store.tables import read_table
from tokengeo.studies.spelling.checkpoints.outputs import ALL_MODELS, BY_LOGIT, LETTER_KNOWLEDGE
from tokengeo.studies.spelling.config import STUDY, SpellingConfig


@dataclass(frozen=True)
class Params:
    """The models, in the order of the table."""

    models: tuple[str, ...]

    @classmethod
    def from_config(cls, config: SpellingConfig, job: Wildcards) -> "Params":
        return cls(tuple(config.studying(STUDY)))


def run(job: Job, params: Params) -> None:
    from tabulate import tabulate

    paths = job.by_model(LETTER_KNOWLEDGE)
    table = pd.concat(read_table(paths[model]).assign(model=model) for model in params.models)
    job.write(ALL_MODELS, table)

    shown = table[table["measure"] == BY_LOGIT]
    probes = shown["probe"].unique().tolist()
    rows = [
        [*names, *(f"{score:.1%}" for score in scores.set_index("probe")["score"][probes])]
        for names, scores in shown.groupby(["model", "checkpoint"], sort=False)
    ]
    print("The first letter of held-out tokens, out of 26:")
    print(tabulate(rows, ["model", "checkpoint", *probes], disable_numparse=True))
    print(f"Every score is in {job.folder / ALL_MODELS.path}")


STAGE = Stage[SpellingConfig, Params](
    name="gather_probes", jobs=once(STUDY), params=Params.from_config, run=run
)
