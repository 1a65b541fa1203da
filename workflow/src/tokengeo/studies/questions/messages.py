"""The chat turns in a field of a record."""

from collections.abc import Mapping
from typing import Any

from tokengeo.errors import UserError
from tokengeo.models.chat import Turn
from tokengeo.studies.questions.files.records import TURN_FIELDS, Record, as_text

_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant", "developer": "system"}
_NO_REPLIES = {"user", "system", "tool", "function", "observation", "ipython"}
_THINKING_FIELDS = ("reasoning_content", "reasoning", "thinking")


def split_messages(record: Record, field: str) -> tuple[list[Turn], str]:
    """The turns up to the user's last, and the reply that follows it, if any."""
    messages = record.structure(field)
    if not isinstance(messages, list):
        raise UserError(f"Its `{field}` should be a list of turns, each with a role and content.")
    turns = [_turn(message, field) for message in messages]
    asked = [place for place, turn in enumerate(turns, start=1) if turn.role == "user"]
    if not asked or not turns[asked[-1] - 1].content.strip():
        raise UserError(f"Its `{field}` has no turn in which the user asks something.")
    return turns[: asked[-1]], "" if turns[-1].role in _NO_REPLIES else turns[-1].content


def last_reply(record: Record, field: str) -> str:
    """The text that a curve is to follow."""
    if not (reply := split_messages(record, field)[1]).strip():
        raise UserError(f"Its `{field}` ends with no reply to take as its completion.")
    *_, last_turn = record.structure(field)
    for name in _THINKING_FIELDS:
        if last_turn.get(name):
            raise UserError(
                f"Its last reply keeps its thinking apart, in `{name}`. Put that at the start of "
                "the reply, between the model's own tags, or remove it to follow the reply alone."
            )
    return reply


def _turn(message: Any, field: str) -> Turn:
    for role_field, content_field in TURN_FIELDS if isinstance(message, Mapping) else ():
        if role_field in message and content_field in message:
            role = str(message[role_field]).lower()
            return Turn(_ROLES.get(role, role), _content(message[content_field], field))
    raise UserError(f"Each turn of its `{field}` should have a role and content.")


def _content(content: Any, field: str) -> str:
    if not isinstance(content, list):
        return as_text(content, field)
    if not all(isinstance(part, Mapping) and part.get("text") is not None for part in content):
        raise UserError(f"A turn of its `{field}` holds something other than text.")
    return "".join(as_text(part["text"], field) for part in content)
