"""Which of a question's options its truth names."""

import re
import reprlib
from collections.abc import Mapping, Sequence
from string import ascii_uppercase

from tokengeo.errors import UserError
from tokengeo.studies.questions.options import Option
from tokengeo.studies.questions.source_config import TruthForm

_WHOLE_NUMBER = re.compile(r"(\d{1,9})(?:\.0*)?")


def best_scored(options: Sequence[Option], scores: Mapping[int, float]) -> Option:
    """`scores` are by place. Raises unless one option has a higher score than all others."""
    best = max(scores.values())
    right = [option for option in options if scores.get(option.place) == best]
    if len(right) != 1:
        raise UserError(f"{len(right)} of its options are scored as right, and not one.")
    return right[0]


def named_option(truth: str, options: Sequence[Option], form: TruthForm | None) -> Option:
    """With no `form`, by its label or else its text. Raises unless the truth names just one."""
    for tried in (form,) if form else ("label", "text"):
        if named := options_named(truth, options, tried):
            if len({option.text for option in named}) > 1:
                raise UserError(f"The truth {reprlib.repr(truth)} names several options.")
            return named[0]
    message = f"The truth {reprlib.repr(truth)} names none of its {len(options)} options."
    if not form and _WHOLE_NUMBER.fullmatch(truth.strip()):
        message += " If it is a place, set questions.truth_as: index (from 0) or index_from_1."
    raise UserError(message)


def options_named(truth: str, options: Sequence[Option], form: str) -> list[Option]:
    """Those that the truth names, if it has that form."""
    truth = truth.strip()
    if form == "text":
        exact = [option for option in options if option.text == truth]
        return exact or [option for option in options if option.text.casefold() == truth.casefold()]
    number = _WHOLE_NUMBER.fullmatch(truth)
    if form == "label":
        label = (number[1] if number else truth.strip("().: ")).casefold()
        own = [option for option in options if option.label and option.label.casefold() == label]
        return own or [option for option in options if _letter(option) == label]
    first = 1 if form == "index_from_1" else 0
    return [option for option in options if number and option.place + first == int(number[1])]


def check_form(truths: Sequence[tuple[str, Sequence[Option]]], form: TruthForm | None) -> None:
    """Raise if a whole file shows that rows which seem clear by themselves may be misread."""

    def named_as(tried: str) -> list[list[Option]]:
        return [options_named(truth, options, tried) for truth, options in truths]

    if form == "index" and not all(named_as("index")) and all(named_as("index_from_1")):
        raise UserError("its truths seem to count from 1. Set questions.truth_as: index_from_1.")
    if form:
        return
    pairs = list(zip(named_as("label"), named_as("text"), strict=True))
    if not any(by_text and not by_label for by_label, by_text in pairs):
        return
    if any(by_label and by_text and by_label[0] not in by_text for by_label, by_text in pairs):
        raise UserError(
            "some truths are an option's text, and some may be a text or another option's label. "
            "Set questions.truth_as to text or label."
        )
    if all(named_as("index")) or (all(named_as("index_from_1")) and not all(named_as("text"))):
        raise UserError(
            "its truths may be an option's place or its text. Set questions.truth_as to index "
            "(from 0), index_from_1 or text."
        )


def _letter(option: Option) -> str | None:
    return ascii_uppercase[option.place].lower() if option.place < len(ascii_uppercase) else None
