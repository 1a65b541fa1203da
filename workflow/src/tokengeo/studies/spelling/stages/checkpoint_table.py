"""The scores of one model's checkpoints, in the order listed."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.store.tables import read_table
from tokengeo.studies.spelling.checkpoints.files import require_same_tokens
from tokengeo.studies.spelling.checkpoints.listing import checkpoints_of, training_steps
from tokengeo.studies.spelling.checkpoints.outputs import LETTER_KNOWLEDGE, ROMAN_TOKENS, SCORES
from tokengeo.studies.spelling.config import STUDY, SpellingConfig


@dataclass(frozen=True)
class Params:
    """What the checkpoints are called."""

    labels: tuple[str, ...]

    @classmethod
    def from_config(cls, config: SpellingConfig, job: Wildcards) -> "Params":
        return cls(tuple(each.label for each in checkpoints_of(config.models[job.model])))


def run(job: Job, params: Params) -> None:
    labels = params.labels
    tokens = (read_table(path, ["text"]) for path in job.paths(ROMAN_TOKENS))
    require_same_tokens(dict(zip(labels, tokens, strict=True)))
    steps: Sequence[int | None] = training_steps(labels) or [None] * len(labels)
    table = pd.concat(
        read_table(path).assign(checkpoint=label, step=step)
        for path, label, step in zip(job.paths(SCORES), labels, steps, strict=True)
    )
    job.write(LETTER_KNOWLEDGE, table)
    # A flat curve may mean frozen embeddings, or one file published under several revisions.
    for alike in table.groupby("embeddings", sort=False)["checkpoint"].unique():
        if len(alike) > 1:
            print(f"Warning: these checkpoints have the same embeddings: {', '.join(alike)}.")


STAGE = Stage[SpellingConfig, Params](
    name="checkpoint_table", jobs=per_model(STUDY), params=Params.from_config, run=run
)
