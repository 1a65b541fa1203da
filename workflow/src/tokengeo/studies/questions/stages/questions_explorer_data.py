"""What the report's explorer shows of one model's curves, forks and flips."""

from dataclasses import dataclass

from tokengeo.forks.explorer import ShownSwaps
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.report.sections import write_shelves
from tokengeo.report.shelves import Shelf
from tokengeo.studies.questions.claims.outputs import Q_COMPONENTS
from tokengeo.studies.questions.config import STUDY, QuestionsConfig
from tokengeo.studies.questions.outputs import CURVES, EXPLORER, FORKS, GRADED_SWAPS
from tokengeo.studies.questions.sampled_swaps import with_sampling
from tokengeo.studies.questions.shown_curves import shown_curves, shown_questions

ANSWER_COLUMNS = ["basis", "greedy_answer", "branch_answer", "significant"]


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
    shown = ShownSwaps(job, FORKS, swaps[swaps["significant"] | swaps["confirmed"]])
    questions, count = shown_questions(job), shown.problem_count
    listings = (
        (number, questions[number] | {"swaps": own})
        for number, own in shown.listings(job.table(Q_COMPONENTS))
    )
    sampled = len(job.table(CURVES.settled)) if job.paths(CURVES.settled) else 0
    curves = shown_curves(job, questions) if sampled else ()
    write_shelves(
        job.outputs[EXPLORER],
        curves=Shelf.of("the answer curves of {} questions", sampled, curves),
        swaps=Shelf.of("the flips of {} questions", count, listings),
        texts=Shelf.of("the texts of the flips of {} questions", count, shown.texts(params.rows)),
    )


STAGE: Stage[QuestionsConfig, Params] = Stage(
    name="questions_explorer_data", jobs=per_model(STUDY), params=Params.from_config, run=run
)
