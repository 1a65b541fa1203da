"""What is needed of a model that only a server has to load, even if transformers cannot."""

import json
from pathlib import Path
from typing import Any

from tokengeo.errors import UserError
from tokengeo.models.description import Description, describe, stop_tokens

WEIGHTS_PER_BLOCK = 12  # times the width squared, in a plain transformer


def describe_any(folder: Path) -> Description:
    """If the model cannot be run here, its sizes are rough. They then serve only time limits."""
    try:
        return describe(folder)
    except UserError:
        text = _as_written(folder, "config.json")[-1]
    layers, width = text.get("num_hidden_layers") or 1, text.get("hidden_size") or 1
    parameters = WEIGHTS_PER_BLOCK * layers * width**2
    return Description(parameters, layers, width, key_width=width, context=None)


def stop_tokens_of_any(folder: Path) -> frozenset[int]:
    """As `stop_tokens`, even for an architecture that transformers does not know."""
    try:
        return stop_tokens(folder)
    except UserError:
        configs = _as_written(folder, "config.json") + _as_written(folder, "generation_config.json")
    named = (config.get("eos_token_id") for config in configs)
    return frozenset(t for ids in named for t in ([ids] if isinstance(ids, int) else ids or ()))


def _as_written(folder: Path, name: str) -> list[dict[str, Any]]:
    """A file's config, and then that of the text model within it."""
    if not (file := folder / name).is_file():
        return []
    try:
        config = json.loads(file.read_bytes())
        return [config, config.get("text_config") or config]
    except (AttributeError, ValueError) as error:
        raise UserError(f"{file} is not a model's config: {error}") from error
