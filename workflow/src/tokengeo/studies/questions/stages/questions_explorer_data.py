"""What the report's explorer shows of one model's forks and sampled swaps."""

from dataclasses import dataclass

import pandas as pd

from tokengeo.forks.explorer import Explorer
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.report.summaries import records
from tokengeo.store.files import write_record
from tokengeo.studies.questions.claims.outputs import Q_COMPONENTS
from tokengeo.studies.questions.config import STUDY, QuestionsConfig
from tokengeo.studies.questions.outputs import EXPLORER, FORKS, GRADED_SWAPS, QUESTIONS

KEYS = FORKS.swap_keys
ANSWER_COLUMNS = ["basis", "greedy_answer", "branch_answer", "significant"]
DISTANCE_COLUMNS = ["distance", "distance_low", "distance_high", "chance_distance", "confirmed"]


@dataclass(frozen=True)
class Params:
    """Which rows, embedding or unembedding, give a token's blurriness."""

    rows: str

    @classmethod
    def from_config(cls, config: QuestionsConfig, job: Wildcards) -> "Params":
        return cls(config.holonomy.rows)


def run(job: Job, params: Params) -> None:
    swaps = job.table(FORKS.answers, [*KEYS, *ANSWER_COLUMNS]).merge(job.table(GRADED_SWAPS))
    samplings = {}
    keys = swaps[KEYS].itertuples(index=False)
    swaps["sampling"] = pd.Series([samplings.get(key) for key in keys], swaps.index, dtype=object)
    shown = swaps[swaps["significant"] | swaps["sampling"].notna()]
    explorer = Explorer.of(job, FORKS, shown, job.table(Q_COMPONENTS), params.rows)
    for question in records(job.table(QUESTIONS, ["question", "prompt", "truth"])):
        explorer.problems.get(question.pop("question"), {}).update(question)
    write_record(job.outputs[EXPLORER], vars(explorer))


STAGE: Stage[QuestionsConfig, Params] = Stage(
    name="questions_explorer_data", jobs=per_model(STUDY), params=Params.from_config, run=run
)
