"""What the report's explorer shows of one model's curves, forks and flips."""

from dataclasses import dataclass

from tokengeo.forks.explorer import Explorer
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.store.files import write_record
from tokengeo.studies.questions.claims.outputs import Q_COMPONENTS
from tokengeo.studies.questions.config import STUDY, QuestionsConfig
from tokengeo.studies.questions.outputs import CURVES, EXPLORER, FORKS, GRADED_SWAPS
from tokengeo.studies.questions.sampled_swaps import with_sampling
from tokengeo.studies.questions.shown_curves import shown_curves, shown_questions

ANSWER_COLUMNS = ["basis", "greedy_answer", "branch_answer", "significant"]
FLIP_CHARACTERS = 3_000_000


@dataclass(frozen=True)
class Params:
    """Which rows, embedding or unembedding, give a token's blurriness."""

    rows: str

    @classmethod
    def from_config(cls, config: QuestionsConfig, job: Wildcards) -> "Params":
        return cls(config.holonomy.rows)


def run(job: Job, params: Params) -> None:
    answers = job.table(FORKS.answers, [*FORKS.swap_keys, *ANSWER_COLUMNS])
    swaps = with_sampling(job, answers.merge(job.table(GRADED_SWAPS)))
    shown = swaps[swaps["significant"] | swaps["confirmed"]]
    flips = Explorer.of(job, FORKS, shown, job.table(Q_COMPONENTS), params.rows, FLIP_CHARACTERS)
    questions = shown_questions(job)
    for number, entry in flips.problems.items():
        entry.update(questions[number])
    curves = shown_curves(job, questions) if job.paths(CURVES.settled) else {}
    write_record(job.outputs[EXPLORER], vars(flips) | {"curves": curves})


STAGE: Stage[QuestionsConfig, Params] = Stage(
    name="questions_explorer_data", jobs=per_model(STUDY), params=Params.from_config, run=run
)
