"""How a prompt is put to a model."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pydantic import JsonValue

from tokengeo.config.schema import Model

if TYPE_CHECKING:
    from tokengeo.models.text import Tokenizer


class Turn(NamedTuple):
    """One message of a chat."""

    role: str
    content: str


@dataclass(frozen=True)
class Conversation:
    """What stands around a prompt."""

    turns: tuple[Turn, ...] = ()  # before it
    prefill: str = ""  # the start of the model's reply


@dataclass(frozen=True)
class Chat:
    """A model's settings for its chat template."""

    chat_template: bool
    system_prompt: str | None
    chat_template_kwargs: Mapping[str, JsonValue]

    @classmethod
    def of(cls, model: Model) -> "Chat":
        """From the model's entry in the config."""
        return cls(model.chat_template, model.system_prompt, model.chat_template_kwargs)

    def tokenizer(self, folder: Path) -> "Tokenizer":
        """Load the tokenizer in `folder` with these settings. This imports transformers."""
        from tokengeo.models.text import Tokenizer

        return Tokenizer(folder, self.chat_template, self.system_prompt, self.chat_template_kwargs)
