"""Find where a text says that its answer is: in a box, in a tag, or after "the answer is"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

# No answer is longer. With this bound on what is read at each mark, reading takes linear time.
REACH = 300

_MARK = re.compile(
    r"""(?P<box>\\(?:boxed|fbox)\ ?\{)
      | (?P<tag><(?:final[_ ]?)?answer>)
      | (?P<key>["'](?:final[_ ]?)?answer["']\s{0,9}:)     # of JSON
      | \#\#\#\#(?=[^\n\#a-z]{1,40}$)                      # as in GSM8K, and not a heading
      | \b(?:answer|(?:correct|right|best)\ (?:option|choice)|final\ result)
        (?:\ to\ (?:the|this|your)\ (?:question|problem))?[*_]{0,2}\ {0,2}
        (?:[:：=]|(?:is|(?:would|should|must|will)\ be)\b:?)
      | \bfinal\ answer[*_]{0,2}\ {0,2}$
      | (?:答案|答え|正解|정답|\b(?:antwort|réponse|respuesta|resposta|risposta|ответ|jibu))
        [*_]{0,2}\ ?(?:[:：]|[是为為は은][:：]?|(?:ist|lautet|est|es|é|è|ni)\b:?)""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_BRACE = re.compile(r"\\.|[{}]")
_JSON_VALUE = re.compile(
    r"""\s*(?:null\b|None\b|"((?:\\.|[^"\\])*)"|'([^']*)'|\[([^\]]*)\]|([^,}\n]*))"""
)
_OPENING = re.compile(r"(?:[\s:]|\*\*(?=\s)|(?:\\\[|\$\$)(?=\s*\n))*")
_LIST_OF_STEPS = re.compile(r"[ *:]*+\n\s*+\**1[.)]\** \S")
_SENTENCE_END = re.compile(
    r"[\n。]|(?<!\bRs)(?<!\bMrs)(?<!\bM[rs])(?<!\bDr)[.!?][*\"”)]{0,3}(?=\s)"
)
_CONCLUSION = re.compile(r"\W*(?:so|therefore|thus|hence)\b", re.IGNORECASE)
_CORRECTION = re.compile(r"\W*(?:wait|actually|no|sorry|oops|correction)\b", re.IGNORECASE)
_IS_WRONG = r"(?:['’]s| is| was| seems| would be) (?:wrong|incorrect|off\b|not (?:right|correct))"
_REJECTED = re.compile(rf"(?:option )?\S{{1,12}}{_IS_WRONG}", re.IGNORECASE)
_WITHDRAWAL = re.compile(
    r"(?:\W|wait|no|hmm|but|actually|oops|sorry)*"
    rf"(?:(?:that|this|which)(?: answer)?{_IS_WRONG}|I made an? (?:mistake|error))",
    re.IGNORECASE,
)
# Between the boxes of one answer: no word or number, or a list within one sentence.
_NO_WORD = re.compile(r"(?:\\[a-z]+|\b(?:and|or|[a-z])(?![a-z])|_\{?\d|[^a-z\d])*+", re.IGNORECASE)
_LISTS = re.compile(r"[,;]|\b(?:and|or)\b")
_MOVES_ON = re.compile(
    r"\b(?:but|not|no|wait|actually|instead|rather|so|then|thus|hence|therefore|which|giv\w+)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Mark:
    """The text that is put forward as the answer."""

    text: str  # empty if a box was opened and never closed
    start: int  # in the whole text
    end: int
    encloses: bool  # a box, a tag or a JSON value, which holds nothing but the answer


def marks_from_last(text: str) -> Iterator[Mark]:
    """Each marked answer, from the last to the first. A list of boxes is one, with commas."""
    found = list(_MARK.finditer(text))
    if keys := [each for each in found if each["key"]]:
        # The other fields of a JSON object are working, wherever they stand.
        object_end = text.rfind("}")
        found = [each for each in found if not keys[-1].start() < each.start() < object_end]
    while found:
        last = found.pop()
        if (mark := _mark_at(last)) is None:
            continue
        boxes = [mark]
        while last["box"] and mark.text and found and found[-1]["box"]:
            earlier = _mark_at(found[-1])
            if earlier is None or not _is_one_list(text[earlier.end : boxes[-1].start]):
                break
            boxes.append(earlier)
            found.pop()
        listed = ", ".join(dict.fromkeys(box.text for box in reversed(boxes) if box.text))
        yield Mark(listed, boxes[-1].start, mark.end, mark.encloses)


def is_withdrawn(mark: Mark, text: str) -> bool:
    """Whether what follows the mark calls it wrong."""
    return _WITHDRAWAL.match(text, mark.end, mark.end + REACH) is not None


def first_sentence(text: str) -> str:
    """Without the colons and blank lines that may come between a mark and its answer."""
    return _SENTENCE_END.split(_OPENING.sub("", text[:REACH], count=1), maxsplit=1)[0]


def sentences(text: str) -> list[str]:
    """A line's end also ends a sentence."""
    return [part.strip() for part in _SENTENCE_END.split(text) if part.strip()]


def last_line(text: str) -> str:
    """Empty if it is too long to be an answer."""
    line = text.rstrip().rpartition("\n")[2].strip()
    return line if len(line) < REACH else ""


def conclusion(text: str) -> str:
    """The last sentence, if it opens with a word such as "so" or is the only one."""
    *earlier, last = sentences(text) or [""]
    concludes = not earlier or _CONCLUSION.match(last)
    return last if concludes and len(last) < REACH and not last.endswith(("?", ":")) else ""


def concludes_anew(sentence: str) -> bool:
    """Whether it opens as a conclusion or a correction does."""
    return bool(_CONCLUSION.match(sentence) or _CORRECTION.match(sentence))


def within_braces(text: str) -> str | None:
    """Up to the brace that closes an open one, if any does."""
    depth = 1
    for brace in _BRACE.finditer(text):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return text[: brace.start()]
    return None


def _mark_at(found: re.Match[str]) -> Mark | None:
    """None if the words put no answer forward."""
    text, start = found.string, found.end()
    following = text[start : start + REACH]
    if found["key"] and (value := _JSON_VALUE.match(following)):
        said = "".join(value.groups("")).replace("\\\\", "\\").strip()
        return Mark(said, found.start(), len(text), encloses=True)
    if found["box"]:
        if (boxed := within_braces(following)) is None:
            return Mark("", found.start(), start, encloses=True)
        said = boxed
    elif found["tag"]:
        said = following.partition("</")[0]
    else:
        said = first_sentence(following)
        if _LIST_OF_STEPS.match(following) or _REJECTED.match(said):
            return None
    end = start + following.find(said) + len(said)
    encloses = bool(found["box"] or found["tag"])
    return Mark(said.strip(), found.start(), end, encloses) if said.strip() else None


def _is_one_list(gap: str) -> bool:
    if len(gap) > REACH:
        return False
    if _NO_WORD.fullmatch(gap):
        # Without a comma or a new line between them, two boxes are the sides of an equation.
        return bool(_LISTS.search(gap)) or "\n" in gap
    is_one_sentence = not _SENTENCE_END.search(gap)
    return is_one_sentence and bool(_LISTS.search(gap)) and not _MOVES_ON.search(gap)
