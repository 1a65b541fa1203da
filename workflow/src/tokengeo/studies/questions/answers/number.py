"""The rule `number`. A misread is a false flip, so two numbers in doubt give no answer."""

import re
from dataclasses import dataclass

from tokengeo.forks.task import Cue, Reading
from tokengeo.models.backends.forcing import CUT_SHORT
from tokengeo.studies.questions.answers.language import Language, language_of, value_in
from tokengeo.studies.questions.answers.marks import (
    Mark,
    concludes_anew,
    conclusion,
    is_withdrawn,
    last_line,
    marks_from_last,
    sentences,
)
from tokengeo.studies.questions.answers.numerals import Numeral, as_number, numerals, plain_text
from tokengeo.studies.questions.answers.rule import AMBIGUOUS, MISSING, Rule, sole, unmarked
from tokengeo.studies.questions.question import Question

_STEP_LABEL = re.compile(r"[ #*]{0,8}\d{1,2}[.)](?=\*{0,2} +\S)|step \d{1,2}\b", re.IGNORECASE)
_TIME = re.compile(r"\b(?:after|before|during) \Z", re.IGNORECASE)
_CHECK = re.compile(r"\b(?:check|verif)", re.IGNORECASE)
_DENIAL = re.compile(r"(?:\bnot|n['’]t(?: be)?) \**\Z", re.IGNORECASE)
_CONDITION = re.compile(r"\b(?:if|unless|suppose|next|now we|let)\b", re.IGNORECASE)
# Between two numbers that are alternatives, or parts of one amount such as 2 hours and 15 minutes.
_BOTH_COUNT = re.compile(
    r"""[%*]{0,3}(?:[,;]|,?\ or|,?\ and|\ to)\ \**
      | \ ?(?:[^\W\d]{1,15}\ )?or[ ]
      | \ ?(?:years?|weeks?|days?|hours?|hrs?|h|min\w*|f[eo]+t|ft|pounds?|lbs?|dollars?|k?m|kg)
        (?:,?\ and|,)?\ ?""",
    re.IGNORECASE | re.VERBOSE,
)
_METHOD = re.compile(r"\b(?:by|if|when|to|follows?|of|than|between)\b", re.IGNORECASE)
_WORDS = re.compile(r"(?:[\w\s.=%°*']|(?<=[a-z])/)*+")


@dataclass(frozen=True)
class NumberRule(Rule):
    """Answers are stored as `1200`, `-0.5` or `1/3`. Units and percent signs are dropped."""

    form = "number"

    def read(self, question: Question, text: str) -> Reading:
        language = language_of(text, question.prompt)
        for mark in marks_from_last(text):
            if (reading := _marked(question, mark, language)) is not None:
                return AMBIGUOUS if _is_overruled(question, reading, mark, text) else reading
        # GSM8K's own model solutions end in "A: 18".
        line = numerals(plain_text(last_line(text).removeprefix("A:")))
        if len(line) == 1 and not line[0].before.strip("* ") + line[0].after.strip("*%. "):
            return _stated(question, line, language)
        closing = conclusion(text)
        if language is not Language.ENGLISH or _CONDITION.search(closing):
            return MISSING
        found = numerals(plain_text(closing))
        return MISSING if found and found[-1].is_operand else unmarked(_only(question, found))

    def read_forced(self, question: Question, cue: Cue, text: str) -> str | None:
        _, equals, result = text.rpartition("=")
        found = numerals(plain_text(result))
        # A colon may be that of 3:30. A sum's result stands even if the model would go on with it.
        if not found or text.endswith((CUT_SHORT, ":")) or (found[0].is_operand and not equals):
            return None
        return value_in(language_of(question.prompt), found[0])

    def read_truth(self, question: Question, cue: Cue, text: str) -> str | None:
        if number := as_number(text):
            return number
        if any(marks_from_last(text)):
            return self.read(Question(""), text).answer
        found = numerals(plain_text(text))
        if len(found) != 1 or found[0].is_operand:
            return None
        # Words may surround it. In an accountant's (7) or a spreadsheet's #DIV/0!, signs do.
        is_plain = _WORDS.fullmatch(found[0].before + found[0].after)
        return found[0].value if is_plain else None

    def same(self, first: str, second: str) -> bool:
        return (as_number(first) or first) == (as_number(second) or second)


def _is_overruled(question: Question, reading: Reading, mark: Mark, text: str) -> bool:
    """Whether the text takes its marked answer back, or goes on to end with another."""
    if is_withdrawn(mark, text):
        return True
    afterword = plain_text(text[mark.end :])
    later = sentences(afterword)
    last = next((found for found in map(numerals, reversed(later)) if found), None)
    if last is None:
        return False
    ends_otherwise = reading.answer not in {numeral.value for numeral in last}
    if ends_otherwise and any(map(concludes_anew, later)):
        return True
    # A check or an explanation arrives at the answer, or at a number of the question.
    results = [numeral.value for numeral in numerals(afterword) if numeral.is_result]
    is_new = bool(results) and reading.answer not in results and results[-1] not in _given(question)
    return is_new and not _CHECK.search(afterword)


def _marked(question: Question, mark: Mark, language: Language | None) -> Reading | None:
    """None if the mark is a turn of phrase, as in "the answer is found by adding 2 and 3"."""
    found = numerals(plain_text(mark.text))
    if mark.encloses:
        return _stated(question, found, language)
    if all(numeral.is_operand for numeral in found) or _STEP_LABEL.match(mark.text):
        return None
    is_method = _METHOD.search(found[0].before) and not any(n.is_result for n in found)
    return None if is_method else _stated(question, found, language)


def _stated(question: Question, found: list[Numeral], language: Language | None) -> Reading:
    """The first number, or the outcome of the calculation that it starts."""
    stated = [numeral for numeral in found if not numeral.is_operand]
    if not stated or _DENIAL.search(stated[0].before):
        return MISSING
    first, *others = stated
    follows_words = bool(re.search(r"\w", first.before)) and not first.is_result
    # Words of another language may deny the number, or offer a second.
    if language not in (None, Language.ENGLISH):
        return AMBIGUOUS if others or follows_words else sole([value_in(language, first)])
    if others and first.value != others[0].value and _BOTH_COUNT.fullmatch(first.after):
        return AMBIGUOUS
    given = _given(question) if others else set()
    # "Answer: The 3 friends pay 12 each" is a sentence, and not an answer with an afterword.
    if follows_words or (first.value in given and others[-1].is_result):
        if results := [numeral for numeral in stated if numeral.is_result]:
            return sole([results[-1].value])
        return _only(question, [n for n in stated if n.value not in given] or stated)
    return sole([first.value])


def _only(question: Question, found: list[Numeral]) -> Reading:
    """The one number of a sentence, besides its arithmetic and a time such as "after 3 days"."""
    stated = [n for n in found if not n.is_operand and not _DENIAL.search(n.before)]
    if bold := [n for n in stated if n.before.endswith("**") and "**" in n.after]:
        return sole([numeral.value for numeral in bold])
    values = [numeral.value for numeral in stated if not _TIME.search(numeral.before)]
    # In "the 5 workers finish after 3 days", the time is what was asked.
    if len(values) < len(stated) and _given(question).issuperset(values):
        return AMBIGUOUS
    return sole(values)


def _given(question: Question) -> set[str | None]:
    return {numeral.value for numeral in numerals(plain_text(question.prompt))}
