"""The rule `math`: an expression in LaTeX, which math-verify parses and compares.

Its own search of a text is not used: that takes the last number of any sentence for the answer.
"""

import re
from dataclasses import dataclass

from tokengeo.forks.task import Cue, Reading
from tokengeo.studies.questions.answers.latex import are_equal, is_expression
from tokengeo.studies.questions.answers.marks import (
    REACH,
    conclusion,
    is_withdrawn,
    last_line,
    marks_from_last,
    within_braces,
)
from tokengeo.studies.questions.answers.number import NumberRule
from tokengeo.studies.questions.answers.numerals import as_number
from tokengeo.studies.questions.answers.rule import AMBIGUOUS, MISSING, Rule, unmarked
from tokengeo.studies.questions.question import Question

_NUMBER = NumberRule("number")
# A dollar sign that follows a space, or comes before a digit, closes nothing: "$5 and $6".
_FORMULA = re.compile(
    rf"\$\$([^$]{{1,{REACH}}})\$\$|(?<!\\)\$((?:\\\$|[^$]){{1,{REACH}}}?)(?<!\\)\$(?!\d)"
    rf"|\\\((.{{1,{REACH}}}?)\\\)|\\\[(.{{1,{REACH}}}?)\\\]",
    re.DOTALL,
)
_COMMAND = re.compile(r"\\(?:text\w{0,2}|mathrm|begin|end)\{[^{}]*\}|\\[A-Za-z]+")
_WORD = re.compile(
    r"\b(?!(?:sqrt|sin|cos|tan|log|exp)\b)[a-z]{3,}|\b(?:is|so|or|of|in|to|it|no|we|cm|km|kg)\b",
    re.IGNORECASE,
)
_AFTERWORD = re.compile(r",? (?:since|because|as|which|where)\b")
_RIVAL = re.compile(r"\s*(?:,|,? or|,? and)\s*(?:\$|\\\()")
_SYMBOLIC = re.compile(r"[\\^√π]|\d[a-z]\b")


@dataclass(frozen=True)
class MathRule(Rule):
    """A plain number is stored as by the rule `number`, and anything else as it was written."""

    form = "box"

    def read(self, question: Question, text: str) -> Reading:
        for mark in marks_from_last(text):
            reading = _parsed(mark.text) if mark.encloses else _opening(mark.text)
            if reading == MISSING and not mark.encloses:
                if _NUMBER.read(question, f"Answer: {mark.text}") == MISSING:
                    continue
                return _NUMBER.read(question, text) if _is_prose(mark.text) else MISSING
            if as_number(mark.text.rstrip(".")):  # its language says what `4.500` is
                return _NUMBER.read(question, text)
            return AMBIGUOUS if is_withdrawn(mark, text) else reading
        if _FORMULA.fullmatch(whole := text.strip().removesuffix(".")):
            return _opening(whole)
        closing = conclusion(text)
        formulas = list(_FORMULA.finditer(closing))
        if len(formulas) == 1 and not closing[formulas[0].end() :].strip(". "):
            return unmarked(_parsed(_inside(formulas[0])))
        return _NUMBER.read(question, text) if _is_prose(last_line(text)) else MISSING

    def read_forced(self, question: Question, cue: Cue, text: str) -> str | None:
        return _parsed(within_braces(text) or "").answer

    def read_truth(self, question: Question, cue: Cue, text: str) -> str | None:
        if any(marks_from_last(text)):
            return self.read(Question(""), text).answer
        return _opening(text.strip()).answer

    def same(self, first: str, second: str) -> bool:
        if first == second or (as_number(first) and as_number(second)):
            return _NUMBER.same(first, second)
        return are_equal(first, second)


def _opening(said: str) -> Reading:
    """The expression with which the text starts, in delimiters or with no words around it."""
    said = said.strip("* ")
    if formula := _FORMULA.match(said):
        return AMBIGUOUS if _RIVAL.match(said, formula.end()) else _parsed(_inside(formula))
    bare = _AFTERWORD.split(said, maxsplit=1)[0].rstrip(".* ")
    is_formula = re.search(r"[\w\\]", bare) and not _WORD.search(_COMMAND.sub("", bare))
    return _parsed(bare) if is_formula else MISSING


def _is_prose(sentence: str) -> bool:
    """Whether the rule `number` can read it, and would not take 2 for the value of 2x."""
    return not _SYMBOLIC.search(sentence)


def _inside(formula: re.Match[str]) -> str:
    return "".join(formula.groups(""))


def _parsed(latex: str) -> Reading:
    latex = " ".join(latex.split()).removesuffix(".")
    if not latex:
        return MISSING
    if number := as_number(latex):
        return Reading("parsed", number)
    if len(latex) > REACH or not is_expression(latex):
        return Reading("illegal")
    return Reading("parsed", latex)
