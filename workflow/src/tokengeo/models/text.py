"""Text to token ids and back."""

import inspect
import json
import re
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any

from jinja2 import TemplateError
from transformers import AutoTokenizer

from tokengeo.errors import UserError
from tokengeo.models.chat import Conversation
from tokengeo.models.description import first_line

# Some chat templates print today's date, which would make every day another experiment.
FIXED_DATE = date(2025, 1, 1)


class Tokenizer:
    """A model's tokenizer and chat template. `raw` is transformers' own tokenizer."""

    def __init__(
        self,
        folder: Path,
        chat_template: bool = True,
        system_prompt: str | None = None,
        chat_template_kwargs: Mapping[str, Any] | None = None,
    ) -> None:
        try:
            self.raw: Any = AutoTokenizer.from_pretrained(
                folder, fix_mistral_regex=_needs_regex_fix(folder), trust_remote_code=False
            )
        except Exception as error:  # the tokenizers library raises plain exceptions
            raise UserError(
                f"The model in {folder} has no usable tokenizer files: {first_line(error)}"
            ) from error
        self._anchor = self.encode("a")
        if not self._anchor:
            raise UserError(f"The model in {folder} has no usable tokenizer files.")
        # Some tokenizers put an end token after a text as well as a BOS token before it.
        framed = self.raw.encode("a")
        self._start_tokens: list[int] = framed[: framed.index(self._anchor[0])]

        template = self._find_template(folder) if chat_template else None
        self._template = template and _undated(template)
        self._system = [] if system_prompt is None else [system_prompt]
        if self._system and not self._template:
            raise UserError("system_prompt is set, but the model is not using a chat template.")
        self._variables = dict(chat_template_kwargs or {})
        for name in self._variables:
            self._check_variable(name)

    def _check_variable(self, name: str) -> None:
        """A template would ignore a misspelt name in silence."""
        setting = f"chat_template_kwargs.{name}"
        if not self._template:
            raise UserError(f"{setting} is set, but the model is not using a chat template.")
        arguments = inspect.signature(self.raw.apply_chat_template).parameters
        if name in {"messages", *arguments} - {"tools", "documents"}:
            raise UserError(f"{setting} cannot be set: it is not an option of the template.")
        if not re.search(rf"\b{re.escape(name)}\b", self._template):
            raise UserError(f"{setting} is set, but the model's chat template does not use it.")

    def _find_template(self, folder: Path) -> str | None:
        if self.raw.chat_template:
            return str(self.raw.get_chat_template())
        # Multimodal models keep it with their processor.
        beside = folder / "chat_template.json"
        return json.loads(beside.read_bytes())["chat_template"] if beside.is_file() else None

    def prompt(self, text: str, conversation: Conversation | None = None) -> list[int]:
        """A whole prompt: a user's turn, or for a base model the text itself."""
        around = conversation or Conversation()
        if not self._template:
            if not (around.turns or around.prefill):
                return self.opening(text)
            paragraphs = [*(turn.content for turn in around.turns), text, around.prefill]
            return self.opening("\n\n".join(paragraphs))
        try:
            rendered = self._render([*around.turns, ("user", text)], add_generation_prompt=True)
        except (TemplateError, TypeError, ValueError) as error:
            raise UserError(f"The model's chat template refuses the prompt: {error}") from error
        return self.encode(rendered + around.prefill)

    def _render(self, turns: Sequence[tuple[str, str]], add_generation_prompt: bool) -> str:
        # Many templates take only one system turn, so the model's and a question's are joined.
        told, rest = list(self._system), list(turns)
        while rest[0][0] == "system":
            told.append(rest.pop(0)[1])
        system = [("system", "\n\n".join(told))] if told else []
        rendered: str = self.raw.apply_chat_template(
            [{"role": role, "content": content} for role, content in [*system, *rest]],
            chat_template=self._template,
            add_generation_prompt=add_generation_prompt,
            tokenize=False,
            **self._variables,
        )
        return rendered

    def end_tokens(self) -> frozenset[int]:
        """The end-of-text token, and the token with which the chat template ends a reply."""
        tokens = (self.raw.eos_token_id, self.reply_end())
        return frozenset(token for token in tokens if token is not None)

    def reply_end(self) -> int | None:
        """The one of those that follows a reply."""
        end_of_turn = self._end_of_turn() if self._template else None
        return self.raw.eos_token_id if end_of_turn is None else end_of_turn

    def _end_of_turn(self) -> int | None:
        reply = "The reply ends here."
        exchange = [("user", "Hello."), ("assistant", reply)]
        # Some templates close a reply only by opening the next turn. The last reply is tried
        # first, since gpt-oss closes earlier ones with the token that also ends its thinking.
        for turns in (exchange, [*exchange, ("user", "Thanks.")]):
            try:
                rendered = self._render(turns, add_generation_prompt=False)
            except (TemplateError, TypeError, ValueError):
                return None
            if after := rendered.partition(reply)[2].lstrip():
                markers = self.raw.get_added_vocab()
                found = [marker for marker in markers if after.startswith(marker)]
                return markers[max(found, key=len)] if found else None
        return None

    def opening(self, text: str) -> list[int]:
        """Plain text at the start of a sequence, after a BOS token if the model uses one."""
        return self._start_tokens + self.encode(text)

    def encode(self, text: str) -> list[int]:
        """With no BOS or end token. For text that follows other text, see `continuation`."""
        ids: list[int] = self.raw.encode(text, add_special_tokens=False, verbose=False)
        return ids

    def decode(self, tokens: list[int]) -> str:
        """The text as the model wrote it, special tokens and odd spaces included."""
        return str(self.raw.decode(tokens, clean_up_tokenization_spaces=False))

    def piece(self, token: int) -> str:
        """One token's text. Decoded alone, a SentencePiece token would lose its leading space."""
        return self.decode([*self._anchor, token])[len(self.decode(self._anchor)) :]


def _undated(template: str) -> str:
    """The template with `FIXED_DATE` wherever it asks for today's date."""
    call = r"""strftime_now\(\s*(["'])(.*?)\1\s*\)"""
    fixed = re.sub(
        call, lambda found: found[1] + FIXED_DATE.strftime(found[2]) + found[1], template
    )
    if re.search(r"strftime_now\s*\(", fixed):
        raise UserError("The chat template reads today's date in a way that cannot be fixed.")
    return fixed


def _needs_regex_fix(folder: Path) -> bool:
    """Mistral's byte-level tokenizers were published with a wrong pattern for splitting text.

    The fix would damage any other tokenizer, Mistral's older SentencePiece ones included.
    """
    family = json.loads((folder / "config.json").read_bytes()).get("model_type", "")
    file = folder / "tokenizer.json"
    if "stral" not in family or not file.is_file():
        return False
    return '"Split"' in json.dumps(json.loads(file.read_bytes())["pre_tokenizer"])
