"""The questions with their truths, in shards."""

from dataclasses import dataclass

import pandas as pd

from tokengeo.config.user_code import UserFunction, names_a_function
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, once, per_shard
from tokengeo.studies.questions.config import STUDY, QuestionsConfig
from tokengeo.studies.questions.outputs import QUESTIONS
from tokengeo.studies.questions.supply import Supply
from tokengeo.studies.questions.task import QuestionTask
from tokengeo.studies.questions.truths import Truths, question_table


@dataclass(frozen=True)
class Params:
    """The questions numbered `start` to `stop`."""

    supply: Supply
    contents: str | None  # the file's checksum
    truth: str | None
    task: QuestionTask  # even with no truth, so that `check` sees each new rule
    start: int
    stop: int

    @classmethod
    def from_config(cls, config: QuestionsConfig, job: Wildcards) -> "Params":
        section = config.questions
        supply, numbers = (
            Supply.of(section, config.seed_of("games")),
            section.search.shard(job.shard),
        )
        task = QuestionTask.from_config(config)
        return cls(supply, supply.contents(), section.truth, task, numbers.start, numbers.stop)

    def table(self, numbers: range) -> pd.DataFrame:
        """These questions, of any shard."""
        truths = Truths(self.truth, self.task) if self.truth else None
        return question_table(self.supply, truths, numbers)


def run(job: Job, params: Params) -> None:
    job.write(QUESTIONS, params.table(range(params.start, params.stop)))


def preview_questions(config: QuestionsConfig) -> pd.DataFrame:
    """Every shard's questions as one table. Raises what the stage would."""
    return Params.from_config(config, Wildcards()).table(range(config.questions.search.positions))


def check(config: QuestionsConfig, job: Wildcards) -> None:
    """The user's function must load, and the file must give every question and its truth."""
    if names_a_function(config.questions.answer):
        UserFunction.named(config.questions.answer).load()
    preview_questions(config)


STAGE = Stage(
    name="read_questions",
    jobs=per_shard(once(STUDY), lambda config: config.questions.search.shard_count),
    params=Params.from_config,
    run=run,
    check=check,
)
