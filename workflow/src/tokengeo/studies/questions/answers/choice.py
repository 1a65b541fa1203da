"""The rule `choice`: the letter of one of the question's options."""

import re
from dataclasses import dataclass

from tokengeo.forks.task import Cue, Reading
from tokengeo.studies.questions.answers.marks import (
    REACH,
    first_sentence,
    is_withdrawn,
    last_line,
    marks_from_last,
    sentences,
)
from tokengeo.studies.questions.answers.numerals import as_number
from tokengeo.studies.questions.answers.options import options_of
from tokengeo.studies.questions.answers.rule import (
    AMBIGUOUS,
    MISSING,
    Rule,
    may_be_cut_off,
    sole,
    unmarked,
)
from tokengeo.studies.questions.question import Question

_OPTION_LINE = re.compile(r"[ *-]{0,4}\(?[A-Z][).:]")
_MARKUP = re.compile(r"\\(?:text|math)[a-z]{0,6}\b|\\boxed|\\quad|\\[()\[\]]|[*_`${}\"“”]")
# A capital is a word in "A car" and "I think", and a variable in "B = 2" and "C \ll 1".
_LETTER = r"""(?:
    [(\[（](?P<bracketed>[A-Za-z])[)\]）]
  | (?P<small>[a-j])(?=\)|\.?\s*\Z)
  | (?![AI]\ (?!(?:is|and|or|because|since|as|which)\b)\w)
    (?P<capital>[A-Z])(?![A-Za-zÀ-ɏ\d'’(]|-\w|\.[A-Za-z]\.|\ ?(?:[=+<>^≈]|\\[a-z]))
)"""
_NOUN = r"(?i:option|choice|letter|answer)"
_OPENING = re.compile(
    rf"""[\s:]*+(?i:(?:therefore|thus|clearly|probably|likely|indeed),?\ )?(?i:the\ )?
    (?:{_NOUN}:?\ (?P<named>[A-Z])\b|(?:{_NOUN}:?\ )?{_LETTER})""",
    re.VERBOSE,
)
_RIVAL = re.compile(
    r"\)?(?:[,/、]|,? (?:or|and|&|o|ou|oder|y|e|et|und|или|и)| ?(?:[或和与と]|または|还是))"
    r" ?(?:option )?\(?[A-Z](?![A-Za-z'’]| (?!or|and)[a-z])"
)
_MENTION = re.compile(
    rf"\b{_NOUN} \(?([A-Z])\b|(?<![\w)])\(([A-Z])\)|(?<![\w(])(?<![-+*/,] )([A-Z])\)"
    r"|\b(?:is|choose|pick|select|with) ([A-Z])\.?\Z"
    r"|\b([A-Z]) is (?:the )?(?:correct|right|best|answer)\b"
)
_VERDICT = re.compile(r"\b(?:correct|right|best|answer|choose|pick|select)\b", re.IGNORECASE)
_DOUBT = re.compile(
    r"\b(?:not|incorrect|wrong|eliminate\w*|rule[sd]? out|if|may|might|could|also|possibl\w+)\b"
    r"|n['’]t\b|\?",
    re.IGNORECASE,
)
_ALONE = re.compile(r"\.?\s*\Z")


@dataclass(frozen=True)
class ChoiceRule(Rule):
    """Answers are stored as a capital letter. An option's own text counts as its letter."""

    form = "letter"

    def read(self, question: Question, text: str) -> Reading:
        options = _options(question)
        return _offered(_marked(text, options) or _without_a_mark(text, options), options)

    def read_forced(self, question: Question, cue: Cue, text: str) -> str | None:
        if options := options_of(question):
            return text if text in options else None
        # With no options to choose among, the model wrote freely. The limit may have cut a word.
        said = first_sentence(text)
        if text.endswith(said) and not said.endswith(".") and may_be_cut_off(cue, text):
            said += "…" if said[-1:].isupper() else " …"
        return _opening(said, {}).answer

    def read_truth(self, question: Question, cue: Cue, text: str) -> str | None:
        # An option's text will not do: a truth of 2 may as well be an option's place.
        mark = next(marks_from_last(text), None)
        return _offered(_opening(mark.text if mark else text, {}), _options(question)).answer


def _options(question: Question) -> dict[str, str]:
    return {letter: _comparable(text) for letter, text in options_of(question).items()}


def _comparable(text: str) -> str:
    plain = _MARKUP.sub("", text).strip().removesuffix(".")
    return as_number(plain) or plain.casefold()


def _offered(reading: Reading, options: dict[str, str]) -> Reading:
    is_offered = reading.answer is None or not options or reading.answer in options
    return reading if is_offered else Reading("illegal")


def _opening(said: str, options: dict[str, str]) -> Reading:
    """The option with which the text starts."""
    plain = _MARKUP.sub("", said[:REACH])
    wanted, found = _comparable(plain), _OPENING.match(plain)
    spelled = [letter for letter, text in options.items() if text and text == wanted]
    # An option's text may itself open with a capital, as "B cells" does.
    if found is None or (spelled and not _ALONE.match(plain, found.end())):
        return sole(spelled)
    if _RIVAL.match(plain, found.end()):
        return AMBIGUOUS
    return sole([letter.upper() for letter in found.groups() if letter])


def _marked(text: str, options: dict[str, str]) -> Reading | None:
    """The last mark that holds an option, since a later box may hold part of the reasons."""
    for mark in marks_from_last(text):
        reading = _opening(mark.text, options)
        if reading == MISSING and not _DOUBT.search(mark.text):
            reading = _mentioned(mark.text)
        if mark.encloses and _offered(reading, options) != reading:
            continue
        if reading != MISSING or not mark.text:
            stands = _verdict(text[mark.end :]) in (MISSING, reading)
            return reading if stands and not is_withdrawn(mark, text) else AMBIGUOUS
    return None


def _without_a_mark(text: str, options: dict[str, str]) -> Reading:
    """A letter that stands alone at the end needs none."""
    lines = [line for line in _MARKUP.sub("", text).splitlines() if line.strip()]
    if _is_alone(last := last_line("\n".join(lines))):
        return _opening(last, {})
    if (verdict := _verdict(text)) != MISSING:
        return unmarked(verdict)
    labelled = [line for line in lines if _OPTION_LINE.match(line) or _is_alone(line)]
    if len(labelled) != 1 or _DOUBT.search(labelled[0]):
        return MISSING
    reading = _opening(labelled[0], {})
    # "B) nitrogen" repeats an option, and "A: It depends" does not.
    rest = _comparable(_OPTION_LINE.sub("", labelled[0], count=1))
    if not _is_alone(labelled[0]) and options.get(reading.answer or "") != rest:
        return MISSING
    return reading if len(lines) == 1 else unmarked(reading)


def _is_alone(line: str) -> bool:
    found = _OPENING.match(line)
    return found is not None and line[found.end() :].strip() in ("", ".", ")")


def _verdict(text: str) -> Reading:
    """The option that the last sentence calls right."""
    last = "".join(sentences(text)[-1:])
    return _mentioned(last) if _VERDICT.search(last) and not _DOUBT.search(last) else MISSING


def _mentioned(sentence: str) -> Reading:
    plain = _MARKUP.sub("", sentence)
    found = list(_MENTION.finditer(plain))
    if any(_RIVAL.match(plain, mention.end()) for mention in found):
        return AMBIGUOUS
    return sole([letter for mention in found for letter in mention.groups() if letter])
