"""What the report's explorer shows of one model's forks and sampled swaps."""

from dataclasses import dataclass

import pandas as pd

from tokengeo.forks.explorer import Entry, Explorer
from tokengeo.forks.sampling.outputs import SIDES
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.report.summaries import records
from tokengeo.store.files import write_record
from tokengeo.studies.questions.claims.outputs import Q_COMPONENTS
from tokengeo.studies.questions.config import STUDY, QuestionsConfig
from tokengeo.studies.questions.outputs import EXPLORER, FORKS, GRADED_SWAPS, QUESTIONS, SAMPLING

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
    samplings = _samplings(job) if job.paths(SAMPLING.distances) else {}
    keys = swaps[KEYS].itertuples(index=False)
    swaps["sampling"] = pd.Series([samplings.get(key) for key in keys], swaps.index, dtype=object)
    shown = swaps[swaps["significant"] | swaps["sampling"].notna()]
    explorer = Explorer.of(job, FORKS, shown, job.table(Q_COMPONENTS), params.rows)
    for question in records(job.table(QUESTIONS, ["question", "prompt", "truth"])):
        explorer.problems.get(question.pop("question"), {}).update(question)
    write_record(job.outputs[EXPLORER], vars(explorer))


def _samplings(job: Job) -> dict[tuple[int, ...], Entry]:
    """Each sampled swap's distance, and the answers that follow its two tokens."""
    outcomes = job.table(SAMPLING.outcomes).groupby(KEYS)
    samplings = {}
    for row in records(job.table(SAMPLING.distances, [*KEYS, "basis", *DISTANCE_COLUMNS])):
        key = tuple(row.pop(name) for name in KEYS)
        samplings[key] = row | {"outcomes": _side_by_side(outcomes.get_group(key))}
    return samplings


def _side_by_side(outcomes: pd.DataFrame) -> list[Entry]:
    """Each answer with its count on either side, the commonest first."""
    counts = {side: outcomes["count"].where(outcomes["side"] == side, 0) for side in SIDES}
    totals = outcomes.assign(**counts).groupby("answer", dropna=False)[[*SIDES, "count"]].sum()
    ranked = totals.sort_values("count", ascending=False, kind="stable")
    return records(ranked.drop(columns="count").reset_index())


STAGE: Stage[QuestionsConfig, Params] = Stage(
    name="questions_explorer_data", jobs=per_model(STUDY), params=Params.from_config, run=run
)
