"""Parse and compare expressions in LaTeX, with math-verify.

By its defaults it would take `4t` for 4 tonnes, `101_2` for 101, and small numbers for zero.
"""

import re
import threading
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

SECONDS = 5  # for math-verify to parse one answer, or to compare two
DIGITS = 500  # to which two exact values must agree
SPARE_PLACES = 6

_UNIT = re.compile(
    r"""(?<=[\w})])(?:\\[ ,;!]|[\s~])*+
    (?: \\(?:text|mbox|mathrm)\ ?\{(?!i\})(?P<marked>[^{}\d]*)\}
      | (?<=[\d}]\ )(?P<bare>[a-z]{3,}(?:\ [a-z]+)*|[ckm]m|kg|ft|[ap]\.?m\.?)
    )(?:\^\{?[23]\}?)?\Z""",
    re.VERBOSE,
)
_BASE = re.compile(r"(?<![\\\w])(\d[\dA-Z]*(?:\.\d+)?)\)?_\{?(\d+)")
_DECIMALS = re.compile(r"(?<=\.)\d+")
_ROOT = re.compile(r"(?<![\\\w])sqrt\(([^()]*)\)|√\(([^()]*)\)|√(\w+)")


@dataclass(frozen=True)
class _Parts:
    """An answer, and what math-verify would lose of it."""

    expression: str
    unit: str
    in_bases: list[tuple[str, str]]  # the digits and base of each numeral that has one


def is_expression(latex: str) -> bool:
    """Whether math-verify can parse it."""
    return bool(_parse(_parts(latex).expression))


@lru_cache(maxsize=4096)
def are_equal(first: str, second: str) -> bool:
    """Without rounding. A unit counts only if both have one."""
    from math_verify import verify

    one, other = _parts(first), _parts(second)
    if one.in_bases != other.in_bases:
        return False
    if not (_abbreviates(one.unit, other.unit) or _abbreviates(other.unit, one.unit)):
        return False
    pair = _parse(one.expression), _parse(other.expression)
    # Beyond the last decimal written, so that rounding makes no two numbers one.
    places = SPARE_PLACES + max(map(len, _DECIMALS.findall(f"{first} {second}")), default=0)
    # `verify` treats its first argument as the truth, and two completions have no such order.
    return any(
        verify(*each, float_rounding=places, numeric_precision=DIGITS, timeout_seconds=_limit())
        for each in (pair, pair[::-1])
    )


def _parts(latex: str) -> _Parts:
    found = _UNIT.search(latex)
    unit = re.sub(r"[\W_]", "", found["marked"] or found["bare"] or "") if found else ""
    return _Parts(latex[: found.start()] if found else latex, unit.casefold(), _BASE.findall(latex))


def _abbreviates(short: str, long: str) -> bool:
    """As `cm` does `centimetres`, and as no unit does any."""
    letters = iter(long)
    return long.startswith(short[:1]) and all(letter in letters for letter in short)


def _limit() -> int | None:
    """math-verify's limit is an alarm signal, which only the main thread may set."""
    return SECONDS if threading.current_thread() is threading.main_thread() else None


@lru_cache(maxsize=4096)
def _parse(latex: str) -> list[Any]:
    # Slow: it imports SymPy.
    from math_verify import LatexExtractionConfig, LatexNormalizationConfig, parse

    latex = _ROOT.sub(r"\\sqrt{\1\2\3}", latex).replace("π", "\\pi ")
    keeping_letters = LatexNormalizationConfig(
        basic_latex=True, units=False, malformed_operators=True, nits=True, boxed="all"
    )
    found: list[Any] = parse(
        "\\boxed{" + latex + "}",
        [LatexExtractionConfig(boxed_match_priority=0, normalization_config=keeping_letters)],
        fallback_mode="no_fallback",
        extraction_mode="first_match",
        parsing_timeout=_limit(),
    )
    return found
