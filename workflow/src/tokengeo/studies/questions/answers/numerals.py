"""Find the numbers in a sentence, with the part that each plays in any arithmetic there."""

import re
from dataclasses import dataclass
from decimal import Context, Decimal, Inexact
from fractions import Fraction

MAX_CHARACTERS = 60  # of one number

# In order. Each pattern is bounded or consumes its whole run, so none is quadratic.
_CLEANING = (
    (r"[−–]", "-"),
    (r"\{,\}|,\\!|(?<=\d)\\,(?=\d{3})", ","),
    (r"(?<=\d)(?=\\[dt]?frac|[½¼¾])", " "),
    (r"\\[dt]?frac ?\{(-?[\d.,]{1,30})\} ?\{([\d.,]{1,30})\}", r"\1/\2"),
    (r"\\[dt]?frac ?(\d)(\d)", r"\1/\2"),
    ("½", "1/2"),
    ("¼", "1/4"),
    ("¾", "3/4"),
    (r"\\(?:times|cdot)\b|[×·∗]", "*"),
    (r"\\div\b|÷|\}\{", " / "),
    (r"\\approx\b|≈", "="),
    (r"\\sqrt\b", "√"),
    (r"\\pi\b", "π"),
    (r"\^\{?\\circ\}?|(?<=[A-Za-z}])\^\{?[23]\}?|(?<=[A-Za-z])[²³]", ""),  # of a unit
    (r"\\(?:text|math)[a-z]{0,6}\b|\\(?:boxed|left|right|[dt]?frac)\b|\\[ ,;!()\[\]]", " "),
    (r"\bRs\b\.?|[\\${}€£¥₹`]", ""),
    (r"[^\S\n]+", " "),
)
_UNITS = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen|"
    "fifteen|sixteen|seventeen|eighteen|nineteen"
)
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_WORD_VALUES = {word: value for value, word in enumerate(_UNITS.split("|"))} | {
    word: 10 * place for place, word in enumerate(_TENS.split("|"), start=2)
}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALE = "|".join(_SCALES)
_NUMERAL = re.compile(
    rf"""(?P<sign>(?<![\da-z_)%-])-|\bnegative\ )?
    (?:
        (?<![\da-wyzÀ-ԯ])(?<!\d\.)(?P<digits>
            (?:\d{{1,3}}(?:\ \d{{3}}(?![\d/]))++|\d++\ (?=\d++/\d)\d++|\d++|(?<![\w.])\.\d++)
            (?:[.,:/]\d++)*+(?:e[-+]?\d++)?
        )
      | \b(?P<words>(?:{_TENS})(?:[- ](?:{_UNITS}))?|{_UNITS})\b
    )
    (?:\ (?P<scale>{_SCALE})\b)?
    (?P<more>(?(scale)(?:\ (?:and\ )?(?:{_UNITS}|{_TENS}|{_SCALE})\b)*+)
        (?:\ and\ a\ half|[- ](?:half|thirds?|quarters?(?=\ of)|fourths?|fifths?)\b)?)""",
    re.IGNORECASE | re.VERBOSE,
)
_DECIMAL = r"(?:(?:\d{1,3}(?:[, ]\d{3})+|\d{1,2}(?:,\d\d)+,\d{3}|\d+)(?:\.\d+)?|\.\d+)"
_VALUE = re.compile(
    rf"(?:(?P<whole>\d+) (?=\d+/))?(?P<top>{_DECIMAL}(?:e[-+]?\d\d?)?)(?:/(?P<bottom>{_DECIMAL}))?",
    re.IGNORECASE,
)
# What may stand between two numbers of one calculation: a unit, and then a sign.
_UNIT = r"[%°)]{0,3}(?:[ /-]?(?!(?:and|so|since|because|as|x)\b)[^\W\d]++\.?){0,5}?[ )]{0,3}"
_OPERATOR = r"(?:[-+*/^]|(?<![^\W\d])(?:x|plus|minus|times|(?:multiplied|divided) by))"
_EQUALS = r"(?:=|\b(?:equals|equal to))"
_JOINS = re.compile(rf"{_UNIT}{_OPERATOR}[ (]{{0,4}}", re.IGNORECASE)
_LEADS_TO = re.compile(rf"{_UNIT}{_EQUALS}", re.IGNORECASE)
_AFTER_EQUALS = re.compile(rf"{_EQUALS}[ *]{{0,4}}\Z", re.IGNORECASE)
_PART_OF_TERM = re.compile(r" ?[√π^²³]|[xyn]\b|[kK]\b|\(| ?\+ ?[a-z]\b")
_AFTER_TERM = re.compile(r"(?:[√^]\(?|\b[a-z] ?[+*/] ?|\+ ?)\Z")


@dataclass(frozen=True)
class Numeral:
    """A number in a sentence."""

    value: str | None  # canonical; None if it has none, as a time of day or 1,20 has not
    before: str  # the text since the last number, or its last few words
    after: str  # the text up to the next number
    written: str  # with its sign and any word such as "million"
    digits: str  # empty for a number in words
    is_operand: bool  # it is part of a calculation, and not its outcome
    is_result: bool  # it follows an equals sign


def plain_text(text: str) -> str:
    """Text without LaTeX and currency signs."""
    for pattern, replacement in _CLEANING:
        text = re.sub(pattern, replacement, text)
    return text


def numerals(plain: str) -> list[Numeral]:
    """The numbers in plain text, in order."""
    found = [match for match in _NUMERAL.finditer(plain) if not _is_pronoun(match)]
    starts = [*(match.start() for match in found), len(plain)]
    ends = [0, *(match.end() for match in found)]
    gaps = [plain[end:start] for end, start in zip(ends, starts, strict=True)]
    # joined[i]: whether gap i is an operator. In "12 -5" the sign of the second number is one.
    joined = [False, *(_JOINS.fullmatch(gap) is not None for gap in gaps[1:])]
    for place in range(1, len(found)):
        joined[place] |= found[place]["sign"] == "-" and not gaps[place].strip()
    # A last "*" ends italics, and "5 times" is a count.
    joined[-1] &= gaps[-1].rstrip(" (").endswith(("+", "-", "/", " *", "^", " x"))

    result = []
    for place, match in enumerate(found):
        before, after = gaps[place][-40:], gaps[place + 1]
        is_operand = (
            joined[place]
            or joined[place + 1]
            or bool(_LEADS_TO.match(after) or _PART_OF_TERM.match(after))
            or bool(_AFTER_TERM.search(before))
        )
        is_result = not is_operand and bool(_AFTER_EQUALS.search(before))
        spelling = match[0], match["digits"] or ""
        result.append(Numeral(_value(match), before, after, *spelling, is_operand, is_result))
    return result


def as_number(text: str) -> str | None:
    """The canonical form of a text that is one number in digits and nothing else."""
    match = _NUMERAL.fullmatch(plain_text(text).strip(" *\n").removesuffix("%").strip())
    return _value(match) if match and match["digits"] else None


def _is_pronoun(match: re.Match[str]) -> bool:
    """As in "each one" and "one of them"."""
    before = match.string[max(0, match.start() - 6) : match.start()].lower()
    is_picked = before.endswith(("each ", "every ", "the ", "this ", "that ", "which ", "no "))
    return match[0].lower() == "one" and (is_picked or match.string.startswith(" of", match.end()))


def _value(match: re.Match[str]) -> str | None:
    if match["more"] or len(match[0]) > MAX_CHARACTERS:
        return None
    if match["words"]:
        words = re.split("[- ]", match["words"].casefold())
        if not all(word in _WORD_VALUES for word in words):
            return None  # IGNORECASE also matches letters such as the dotless i
        value = Fraction(sum(_WORD_VALUES[word] for word in words))
    elif parts := _VALUE.fullmatch(match["digits"]):
        top, bottom = (re.sub("[, ]", "", parts[name] or "1") for name in ("top", "bottom"))
        if not Fraction(bottom):
            return None
        value = int(parts["whole"] or 0) + Fraction(top) / Fraction(bottom)
    else:
        return None
    value *= _SCALES.get((match["scale"] or "").casefold(), 1)
    return _canonical(-value if match["sign"] else value)


def _canonical(value: Fraction) -> str:
    """A decimal if one is exact, and else a fraction in lowest terms."""
    exact = Context(prec=10 * MAX_CHARACTERS, traps=[Inexact])
    try:
        return f"{exact.divide(Decimal(value.numerator), Decimal(value.denominator)):f}"
    except Inexact:
        return str(value)
