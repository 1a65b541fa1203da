"""Find where a completion runs on into a new question, as a base model's does.

A model may also restate its question, or pose itself a smaller one. To end it there would lose its
answer, so the less sure it is that the model has answered, the newer the question must be.

This decides what is generated. If it changes, raise `QuestionAsking.revision`.
"""

import re

from tokengeo.forks.thinking import with_thinking_blanked

WHOLE_QUESTION_WORDS = 6  # a step on the way is shorter

_OPENER = re.compile(
    r"""(?P<turn>^(?:\#+\ )?(?:human|user|instruction)\ ?:|<\|im_start\|>user|<\|user\|>)
      | ^[\#*\[ ]{0,8}
        (?P<label>question|problem|exercise|q|frage|pregunta|вопрос|задача|问题|題目|题目|問題|질문)
        \ ?\d{0,3}\ ?(?:\**[:：\]]|(?<=\d)\.|\**$)
      | ^(?=[^\n]{1,400}[?？]\ ?\n\n?(?:answer:|\(?A[):.]))   # known by what follows it""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_ANSWERED = re.compile(r"answer(?: is|\**:)|\\boxed|^#### ?-?\$?\d|答案", re.I | re.MULTILINE)
# A question and the start of its options. The bounds keep time linear, and cut no number in two.
_QUESTION = re.compile(r"[*\s]{0,20}([^?？\n]{0,400}\d{0,20}).?(\n+\(?A[).].{0,400}\n\(?B[).])?")
_STATES_A_NUMBER = re.compile(r"(?![#*-]|step).*\d", re.IGNORECASE)  # and is no heading or item
_WORD = re.compile(r"\d+|[\u3040-\u9fff]|[^\W\d]{4,}")


def new_question_at(prompt: str, completion: str) -> int | None:
    """The place of its first character, or None if the completion keeps to its own question."""
    text = with_thinking_blanked(completion)
    labelled = [found for found in _OPENER.finditer(prompt) if found["label"]]
    own_labels = {found["label"].casefold() for found in labelled}
    # Solved examples may come before the question itself.
    asked = _words(prompt[labelled[-1].start() :] if labelled else prompt)
    answered, seen, read_to = _ANSWERED.search(text), set(asked), 0
    for opener in _OPENER.finditer(text):
        start = opener.start()
        earlier, read_to = text[read_to:start], start
        seen |= _words(earlier)
        line_before = earlier.rstrip().rpartition("\n")[2].strip()
        if not line_before or line_before.rstrip("*").endswith(":"):
            continue
        question = _QUESTION.match(text, opener.end())
        assert question is not None
        words, has_options = _words(question[1]), bool(question[2])
        has_new_number = any(word.isdecimal() for word in words - seen)
        is_mostly_new = 2 * len(words - seen) > len(words)
        if opener["turn"]:
            is_new = True
        elif (opener["label"] or "").casefold() in own_labels:
            is_new = not words or bool(words - asked)
        elif answered and answered.start() < start:
            is_new = has_new_number or is_mostly_new
        elif not opener["label"]:
            is_new = False
        elif _STATES_A_NUMBER.match(line_before):
            is_whole = has_options or len(words) >= WHOLE_QUESTION_WORDS
            is_new = has_new_number or (is_mostly_new and is_whole)
        else:
            is_new = is_mostly_new and (has_new_number or has_options)
        if is_new:
            return start
    return None


def _words(text: str) -> set[str]:
    """Its numbers, and the words that are long enough to tell one question from another."""
    return set(_WORD.findall(text.casefold()))
