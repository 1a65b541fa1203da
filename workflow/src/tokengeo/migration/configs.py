"""The config that an earlier release stored in a run."""

from collections.abc import Mapping
from typing import Any


def upgraded_config(stored: Mapping[str, Any]) -> dict[str, Any]:
    """With the same meaning today. A null `post_glitch_tokens` meant "unless some are listed"."""
    spelling = dict(stored.get("spelling", {}))
    if spelling.get("post_glitch_tokens", False) is None:
        spelling["post_glitch_tokens"] = not spelling["glitch_tokens"]
    return {**stored, "spelling": spelling}
