"""One question's completion, curve, forks and flips, as text for a terminal."""

from typing import Any

from tokengeo.forks.comparison import CUT_OFF, Answer
from tokengeo.forks.task import UNMARKED
from tokengeo.notebook.curve_text import (
    Paragraph,
    counted,
    curve_paragraphs,
    joined,
    marked_completion,
)
from tokengeo.notebook.curves import only_curve
from tokengeo.notebook.found_forks import FoundForks
from tokengeo.studies.questions.config import Questions
from tokengeo.studies.questions.task import Question, QuestionTask

Row = dict[str, Any]


def list_forks(found: FoundForks, settings: Questions) -> str:
    """What `tokengeo forks` prints."""
    (searched,), (question,) = found.searched, found.task.problems(found.questions).values()
    base: Row = searched.greedy
    curve = only_curve(found) if found.curves else None
    forks = [] if curve is None else curve.forks[["step", "token"]].to_numpy().tolist()

    heading = "Completion"
    if base["finish"] == "length":
        heading += f", cut off at {counted(settings.max_new_tokens, 'token')}"
    return joined(
        [
            [f"{heading}:"],
            marked_completion(base["text"], None if curve is None else curve.forks),
            [_answer(found.task, question, found.graded.greedy[0])],
            *([] if curve is None else curve_paragraphs(curve)),
            _flips(found, question, forks, settings) if searched.swaps else [],
        ]
    )


def _answer(task: QuestionTask, question: Question, answer: Answer) -> str:
    given = answer.forced if answer.parsed is None else answer.parsed
    if given is None:
        line = "Answer: none, even when forced. Does --answer fit the question?"
    elif answer.parsed is None:
        lacks = {CUT_OFF: "was cut off", UNMARKED: "marks no answer"}
        lack = lacks.get(answer.status, "gives no clear answer")
        line = f"Answer: {given} (forced, since the completion {lack})."
    else:
        line = f"Answer: {given}."
    if question.truth is None:
        return line
    if task.is_right(question, given):
        return f"{line} That is right."
    return f"{line} The truth is {question.truth}."


def _flips(
    found: FoundForks, question: Question, forks: list[list[int]], settings: Questions
) -> Paragraph:
    (searched,) = found.searched
    swaps: list[Row] = [a | b for a, b in zip(searched.swaps, found.graded.rows, strict=True)]
    base: Row = searched.greedy
    compared = [swap for swap in swaps if swap["significant"] is not None]
    flips = [swap for swap in compared if swap["significant"]]
    unconfirmed = [flip for flip in flips if [flip["step"], flip["token2"]] not in forks]

    lines = [
        f"Of {counted(len(compared), 'swap')} finished greedily, {len(flips)} flip the answer."
    ]
    if unconfirmed:
        lines.append("Sampling has not confirmed these, so they may be chance:")
    for flip in unconfirmed:
        answers = flip["greedy_answer"], flip["branch_answer"]
        transition = found.task.transition(question, *answers)
        lines.append(
            f"    step {flip['step']}: {base['pieces'][flip['step']]!r} → {flip['piece']!r} gives "
            f"{answers[1]}, not {answers[0]}" + (f" ({transition})" if transition else "")
        )
    if unread := len(swaps) - len(compared):
        lines.append(f"{unread} more could not be compared, for lack of an answer.")
    if len({swap["step"] for swap in swaps}) == settings.max_steps:
        lines.append(f"--max-steps {settings.max_steps} was reached, so other steps may flip too.")
    return lines
