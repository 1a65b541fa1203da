"""The tokens that may come next in a forced number.

A model that wants to write `76 - 25 = 51` would give 76 if it were held to digits. So it may work
a sum, which must end in `=` and a number.
"""

import re
from collections.abc import Callable, Mapping

_START = r"(?: ?\$)? ?-?"
_NUMBER = rf"{_START}[0-9]+(?:[., /][0-9]+)*"
_OPEN_NUMBER = rf"{_NUMBER}[., /]?"  # a full stop may yet become a decimal point
_OPERATOR = r"(?<=[0-9])(?: [-x/]| ?[+*×÷])"  # without its space, `-` is as in "12-hour"
_SO_FAR = re.compile(rf"(?:{_NUMBER}(?:{_OPERATOR}| ?=))*(?:{_START}|{_OPEN_NUMBER})")
_RESULT = re.compile(rf"(?:.*=)?{_OPEN_NUMBER}")
_OPERATORS = re.compile(_OPERATOR)
# A vocabulary names a space `Ġ` or `▁`.
_NAME = re.compile(r"[Ġ▁ 0-9.,/$+*=x-]+")


def is_result(text: str) -> bool:
    """Whether a forced number may end here."""
    return _RESULT.fullmatch(text) is not None


def may_follow(text: str, piece: str, *, closing: bool) -> bool:
    """A sum that is `closing` gets no further term."""
    longer = text + piece
    if closing and len(_OPERATORS.findall(longer)) > len(_OPERATORS.findall(text)):
        return False
    return bool(piece) and _SO_FAR.fullmatch(longer) is not None


class NumberTokens:
    """Those of one vocabulary that numbers and sums are written with."""

    def __init__(self, vocabulary: Mapping[str, int], piece: Callable[[int], str]) -> None:
        self.piece = piece
        tokens = sorted(token for name, token in vocabulary.items() if _NAME.fullmatch(name))
        self._pieces = {token: piece(token) for token in tokens}
        self._after: dict[tuple[str, bool], list[int]] = {}

    def after(self, text: str, *, closing: bool) -> list[int]:
        """All that `may_follow` the text."""
        shape = re.sub("[0-9]+", "0", text)
        if (shape, closing) not in self._after:
            self._after[shape, closing] = [
                token
                for token, piece in self._pieces.items()
                if may_follow(shape, piece, closing=closing)
            ]
        return self._after[shape, closing]
