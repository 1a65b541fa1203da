"""One question's forks as text for a terminal."""

from dataclasses import dataclass
from typing import Any

from tokengeo.forks.comparison import CUT_OFF, Answer
from tokengeo.forks.task import UNMARKED
from tokengeo.notebook.found_forks import FoundForks
from tokengeo.studies.questions.config import Questions
from tokengeo.studies.questions.task import Question, QuestionTask

BRANCH_CHARACTERS = 72
Row = dict[str, Any]


@dataclass(frozen=True)
class _Swap:
    """Its rows in the tables of swaps and of answers, and its place in the completion's text."""

    row: Row
    outcome: Row
    place: int


def list_forks(found: FoundForks, settings: Questions) -> str:
    """What `tokengeo forks` prints."""
    (searched,), (question,) = found.searched, found.task.problems(found.questions).values()
    greedy: Row = searched.greedy
    swaps = list(map(_Swap, searched.swaps, found.graded.rows, searched.shared_characters))
    forks = [swap for swap in swaps if swap.outcome["significant"]]

    heading = "Completion"
    if greedy["finish"] == "length":
        heading += f", cut off at {_count(settings.max_new_tokens, 'token')}"
    paragraphs = [
        [f"{heading}:"],
        [f"  {line}" if line else "" for line in _marked(greedy["text"], forks).split("\n")],
        [_answer(found.task, question, found.graded.greedy[0])],
    ]
    for number, fork in enumerate(forks, start=1):
        answers = fork.outcome["greedy_answer"], fork.outcome["branch_answer"]
        transition = found.task.transition(question, *answers)
        paragraphs.append(_fork(number, fork, greedy["pieces"], transition))
    noise = [_noise_check(swaps, greedy)] if swaps else []
    paragraphs.append(_summary(swaps, len(forks), settings) + noise)
    return "\n\n".join("\n".join(map(_printable, lines)) for lines in paragraphs)


def _printable(line: str) -> str:
    """Whatever a terminal might obey or hide is written as its escape, such as `\\x1b`."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)


def _marked(text: str, forks: list[_Swap]) -> str:
    """Each fork's number stands before the token that it replaces."""
    for number, fork in reversed(list(enumerate(forks, start=1))):
        text = f"{text[: fork.place]}«{number}»{text[fork.place :]}"
    return text


def _answer(task: QuestionTask, question: Question, answer: Answer) -> str:
    given = answer.forced if answer.parsed is None else answer.parsed
    if given is None:
        line = "Answer: none, even when forced."
    elif answer.parsed is None:
        line = f"Answer: {given} (forced, since the completion {_lack(answer.status)})."
    else:
        line = f"Answer: {given}."
    if question.truth is None:
        return line
    if task.is_right(question, given):
        return f"{line} That is right."
    return f"{line} The truth is {question.truth}."


def _lack(status: str) -> str:
    lacks = {CUT_OFF: "was cut off", UNMARKED: "marks no answer"}
    return lacks.get(status, "gives no clear answer")


def _fork(number: int, fork: _Swap, pieces: list[str], transition: str | None) -> list[str]:
    row, outcome = fork.row, fork.outcome
    kept = f"{pieces[row['step']]!r} (p {row['p1']:.2g})"
    swapped = f"{row['piece']!r} (p {row['p2']:.2g})"
    branch = row["text"][fork.place :]
    shown = repr(branch[:BRANCH_CHARACTERS]) + ("…" if len(branch) > BRANCH_CHARACTERS else "")

    result = f"leads to {outcome['branch_answer']}, not {outcome['greedy_answer']}"
    if transition:
        result += f": {transition}"
    notes = ["both forced"] if outcome["basis"] == "forced" else []
    if outcome["branch_status"] != "parsed":
        notes.append(f"the branch {_lack(outcome['branch_status'])}")
    if outcome["noise_changed"]:
        notes.append("this step fails the noise check")
    if notes:
        result += f" ({'; '.join(notes)})"
    return [f"«{number}» step {row['step']}: {kept} → {swapped}", f"    {shown}", f"    {result}"]


def _summary(swaps: list[_Swap], forks: int, settings: Questions) -> list[str]:
    if not swaps:
        where = "opening of a sentence" if settings.steps == "sentences" else "step"
        return [
            f"No fork was found, and no swap was tried: at no {where} has a second token a "
            f"probability of {settings.min_p2:g} or more. Lower --min-p2 to try some."
        ]
    unread = sum(swap.outcome["significant"] is None for swap in swaps)
    tried = f"among {_count(len(swaps) - unread, 'swap')} {'compared' if unread else 'tried'}."
    lines = [f"{_count(forks, 'fork')} {tried}" if forks else f"No fork was found {tried}"]
    if unread:
        hint = " Does --answer fit the question?" if unread > len(swaps) / 2 else ""
        lines.append(f"{unread} more could not be compared, for lack of an answer.{hint}")
    if len({swap.row["step"] for swap in swaps}) == settings.max_steps:
        lines.append(
            f"--max-steps {settings.max_steps} was reached, so other steps may hold forks."
        )
    return lines


def _noise_check(swaps: list[_Swap], greedy: Row) -> str:
    """The tokens are compared too: without an answer to read, none could be seen to change."""
    checked = [swap for swap in swaps if swap.outcome["noise_checked"]]
    if not checked:
        return "Noise check: none of these steps was drawn for it."
    other_tokens = sum(swap.row["noise_tokens"] != greedy["tokens"] for swap in checked)
    other_answers = sum(swap.outcome["noise_changed"] is True for swap in checked)
    return (
        f"Noise check: of {_count(len(checked), 'step')} resumed with no swap, {other_tokens} "
        f"changed the text and {other_answers} the answer."
    )


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
