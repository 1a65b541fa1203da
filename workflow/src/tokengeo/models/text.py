"""Text to token ids and back."""

import json
import re
from datetime import date
from pathlib import Path
from typing import Any

from jinja2 import TemplateError
from transformers import AutoTokenizer

from tokengeo.errors import UserError

# Some chat templates print today's date, which would make every day another experiment.
FIXED_DATE = date(2025, 1, 1)


class Tokenizer:
    def __init__(
        self, folder: Path, chat_template: bool = True, system_prompt: str | None = None
    ) -> None:
        self.raw: Any = AutoTokenizer.from_pretrained(
            folder, fix_mistral_regex=_needs_regex_fix(folder), trust_remote_code=False
        )
        self._anchor = self.encode("a")
        if not self._anchor:
            raise UserError(f"The model in {folder} has no usable tokenizer files.")
        template = self._find_template(folder) if chat_template else None
        self._template = template and _undated(template)
        self._system = (
            [{"role": "system", "content": system_prompt}] if system_prompt is not None else []
        )
        if self._system and not self._template:
            raise UserError("system_prompt is set, but the model is not using a chat template.")

    def _find_template(self, folder: Path) -> str | None:
        if self.raw.chat_template:
            return str(self.raw.get_chat_template())
        # Multimodal models keep it with their processor.
        beside = folder / "chat_template.json"
        return json.loads(beside.read_bytes())["chat_template"] if beside.is_file() else None

    def prompt(self, text: str) -> list[int]:
        """A whole prompt: one user turn, or for a base model the text itself."""
        if not self._template:
            return self.opening(text)
        try:
            rendered = self.raw.apply_chat_template(
                [*self._system, {"role": "user", "content": text}],
                chat_template=self._template,
                add_generation_prompt=True,
                tokenize=False,
            )
        except TemplateError as error:
            raise UserError(f"The model's chat template refuses the prompt: {error}") from error
        return self.encode(rendered)

    def opening(self, text: str) -> list[int]:
        """Plain text at the start of a sequence, after a BOS token if the model uses one."""
        ids: list[int] = self.raw.encode(text, verbose=False)
        return ids

    def encode(self, text: str) -> list[int]:
        ids: list[int] = self.raw.encode(text, add_special_tokens=False, verbose=False)
        return ids

    def decode(self, tokens: list[int]) -> str:
        return str(self.raw.decode(tokens, clean_up_tokenization_spaces=False))

    def piece(self, token: int) -> str:
        """One token's text. Decoded alone, a SentencePiece token would lose its leading space."""
        return self.decode([*self._anchor, token])[len(self.decode(self._anchor)) :]


def _undated(template: str) -> str:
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
