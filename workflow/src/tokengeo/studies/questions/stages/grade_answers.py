"""Set the answers against the truths."""

from dataclasses import dataclass

import pandas as pd

from tokengeo.forks.comparison import Grader
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.studies.questions.config import STUDY, QuestionsConfig
from tokengeo.studies.questions.outputs import FORKS, GRADED_QUESTIONS, GRADED_SWAPS, QUESTIONS
from tokengeo.studies.questions.task import Question, QuestionTask


@dataclass(frozen=True)
class Params:
    """How answers are read."""

    task: QuestionTask
    use_forced: bool

    @classmethod
    def from_config(cls, config: QuestionsConfig, job: Wildcards) -> "Params":
        return cls(QuestionTask.from_config(config), config.questions.force)


def run(job: Job, params: Params) -> None:
    task = params.task
    questions = task.problems(job.table(QUESTIONS))

    completions = job.table(FORKS.greedy, ["question", *FORKS.answer_columns()])
    graded = [
        {"question": number, **_graded(params, questions[number], *completion)}
        for number, *completion in completions.itertuples(index=False)
    ]
    job.write(GRADED_QUESTIONS, graded)

    job.write(GRADED_SWAPS, graded_swaps(task, questions, job.table(FORKS.answers)))

    answered = [row for row in graded if row["answer"] is not None]
    print(f"{len(answered)} of {len(graded)} base completions give an answer of their own.")
    if any(row["truth"] is not None for row in answered):
        print(f"{[row['right'] for row in answered].count(True)} of those are right.")


def graded_swaps(
    task: QuestionTask, questions: dict[int, Question], swaps: pd.DataFrame
) -> pd.DataFrame:
    """Which way each flip goes. `swaps` is the table of answers."""
    is_flip = swaps["significant"].to_numpy(bool, na_value=False)
    compared = swaps[["question", "greedy_answer", "branch_answer"]].assign(is_flip=is_flip)
    transitions = [
        task.transition(questions[number], greedy, branch) if is_flip else None
        for number, greedy, branch, is_flip in compared.itertuples(index=False)
    ]
    return swaps[FORKS.swap_keys].assign(transition=pd.Series(transitions, swaps.index, dtype=str))


def _graded(
    params: Params, question: Question, text: str, finish: str, forced: str
) -> dict[str, object]:
    task = params.task
    answer = Grader(task, question, params.use_forced).answer(text, finish, forced)
    return {
        "status": answer.status,
        "answer": answer.parsed,
        "forced_answer": answer.forced,
        "truth": question.truth,
        "right": task.is_right(question, answer.parsed),
        "forced_right": task.is_right(question, answer.forced),
    }


STAGE = Stage(name="grade_answers", jobs=per_model(STUDY), params=Params.from_config, run=run)
