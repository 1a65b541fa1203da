"""Separate what a model says from what it thinks aloud on the way there."""

import re

_THOUGHT = r"(?:\w{1,12}:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|scratchpad|analysis)"
_MARKER = re.compile(
    rf"""(?P<opener>
        [<\[◁]\|?(?:begin_of_|start_)?{_THOUGHT}(?:_start)?\|?[>\]▷]
      | <\|channel\|?>\ ?(?:analysis|commentary|thought)       # gpt-oss, Gemma
      | \Aanalysis(?=(?-i:[A-Z]))                              # gpt-oss without its special tokens
      | <\|inner_prefix\|>
      | \AHere\ is\ my\ thought\ process:(?=.*Here\ is\ my\ response:)
    ) | (?P<closer>
        [<\[◁]\|?(?:/|end_of_|end_){_THOUGHT}\|?[>\]▷]
      | <\|?{_THOUGHT}_end\|?>
      | <\|channel\|>\ ?final | <channel\|> | assistantfinal
      | <\|inner_suffix\|>
      | Here\ is\ my\ response: | \[BEGIN\ FINAL\ RESPONSE\]
    )""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_SPECIAL_TOKEN = re.compile(
    r"<[|｜][^<>\s]{1,40}>|<\w{1,20}\|>|</?(?:s|eos|bos|pad|end_of_turn)>|\[END FINAL RESPONSE\]"
)
_CLOSING_ANSWER = re.compile(r"<answer>[^<]*</answer>\s*\Z", re.IGNORECASE)


def without_second_opener(prompt: str, reply: str) -> str:
    """A chat template may open the thinking itself. The reply then goes on from there."""
    reply_from_marker = reply.lstrip()
    marker = _MARKER.match(reply_from_marker)
    if marker and marker["opener"] and prompt.rstrip().endswith(marker[0]):
        return reply_from_marker[marker.end() :].lstrip()
    return reply


def with_thinking_blanked(completion: str) -> str:
    """The completion with a space for each character of its thinking, so that places are kept."""
    parts: list[str] = []
    thinking = False
    offset = 0
    for marker in _MARKER.finditer(completion):
        said = completion[offset : marker.start()] if marker["opener"] and not thinking else ""
        parts.append(said.ljust(marker.end() - offset))
        thinking, offset = bool(marker["opener"]), marker.end()
    return "".join([*parts, "" if thinking else completion[offset:]]).ljust(len(completion))


def without_thinking(completion: str) -> str:
    """The completion less its thinking and its special tokens.

    A closing marker with no opener ends thinking that the chat template opened. Thinking that
    never closes has reached no answer, unless an answer tag is the last thing in it.
    """
    said: list[str] = []
    thinking = False
    offset = 0
    for marker in _MARKER.finditer(completion):
        if not thinking and marker["opener"]:
            said.append(completion[offset : marker.start()])
        thinking = bool(marker["opener"])
        offset = marker.end()
    rest = _SPECIAL_TOKEN.sub("\n", completion[offset:])
    if thinking:
        answer = _CLOSING_ANSWER.search(rest)
        return answer[0].strip() if answer else ""
    earlier = _SPECIAL_TOKEN.sub("\n", "\n".join(said))
    return f"{earlier}\n{rest}".strip()
