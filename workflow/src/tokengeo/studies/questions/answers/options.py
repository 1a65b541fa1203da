"""The options of a multiple-choice question."""

import re
from itertools import pairwise
from string import ascii_uppercase

from tokengeo.studies.questions.question import Question

# "A." and "A:" only at the start of a line, since a sentence may end in a capital.
_LABEL = re.compile(r"^(?P<line>[ *-]{0,4})\(?([A-Z])[).:]|(?<=\s)\(?([A-Z])\)", re.MULTILINE)


def options_of(question: Question) -> dict[str, str]:
    """The text of each option by its letter. Empty if they are neither given nor listed."""
    return dict(zip(ascii_uppercase, question.options or _listed(question.prompt), strict=False))


def _listed(prompt: str) -> list[str]:
    """The last list, since solved examples may come before the question."""
    lists: list[tuple[bool, list[str]]] = []  # whether each starts a line, and its options
    for label, following in pairwise([*_LABEL.finditer(prompt), None]):
        assert label is not None
        place = ascii_uppercase.index(label[2] or label[3])
        text = prompt[label.end() : following.start() if following else None].partition("\n")[0]
        if place == 0:
            lists.append((label["line"] is not None, [text]))
        elif lists and place == len(lists[-1][1]):
            lists[-1][1].append(text)
    last: list[str] = []
    for starts_a_line, options in lists:
        # "Reply with (A) or (B)" may follow the list itself.
        is_instruction = options[0].strip(" ,/") in ("", "or", "and") or len(options) < len(last)
        if len(options) > 1 and (starts_a_line or not is_instruction):
            last = options
    return last
