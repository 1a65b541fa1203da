"""The questions with their truths, in shards."""

from dataclasses import dataclass, replace

import pandas as pd

from tokengeo.config.user_code import UserFunction, names_a_function
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, once, per_shard
from tokengeo.studies.questions.config import STUDY, QuestionsConfig
from tokengeo.studies.questions.outputs import QUESTIONS
from tokengeo.studies.questions.question_table import QuestionTable
from tokengeo.studies.questions.supply import Supply
from tokengeo.studies.questions.task import QuestionTask
from tokengeo.studies.questions.truths import Truths

# The rule `math` takes 5 ms to parse a formula, which is too long for a plan of thousands.
CHECKED_FORMULAS = 500


@dataclass(frozen=True)
class Params:
    """The questions numbered `start` to `stop`."""

    supply: Supply
    contents: str | None  # the file's checksum
    truths: Truths  # even if there are none, so that `check` sees each new rule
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
        truths = Truths(section.truth, section.truth_as, section.decimal_comma, task)
        return cls(supply, supply.contents(), truths, numbers.start, numbers.stop)


def run(job: Job, params: Params) -> None:
    table = QuestionTable.of(params.supply, params.truths, range(params.start, params.stop))
    job.write(QUESTIONS, table.rows)
    if table.unread:
        print(table.note())


def preview_questions(config: QuestionsConfig) -> pd.DataFrame:
    """Every shard's questions as one table. Raises what would stop the run."""
    params, count = Params.from_config(config, Wildcards()), config.questions.search.positions
    table = QuestionTable.of(params.supply, params.truths, range(count))
    table.check_truths()
    return pd.DataFrame(table.rows)


def check(config: QuestionsConfig, job: Wildcards) -> None:
    """The user's function must load, and the file must give every question and most truths."""
    section = config.questions
    if names_a_function(section.answer):
        UserFunction.named(section.answer).load()
    params, count = Params.from_config(config, Wildcards()), section.search.positions
    is_slow = section.answer == "math" and section.truth is not None
    checked = min(count, CHECKED_FORMULAS) if is_slow else count
    table = QuestionTable.of(params.supply, params.truths, range(checked))
    table.check_truths()
    if table.unread:
        print(table.note())
    if checked < count:
        QuestionTable.of(params.supply, replace(params.truths, field=None), range(checked, count))
        print(
            f"{section.file}: the first {checked} truths were checked. The logs of read_questions "
            "will name any others that cannot be read."
        )


STAGE = Stage(
    name="read_questions",
    jobs=per_shard(once(STUDY), lambda config: config.questions.search.shard_count),
    params=Params.from_config,
    run=run,
    check=check,
)
