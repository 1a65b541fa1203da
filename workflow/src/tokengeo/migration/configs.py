"""The config that an earlier release stored in a run."""

from collections.abc import Mapping
from typing import Any

from tokengeo.config.forks import FIXED_SAMPLING


def upgraded_config(stored: Mapping[str, Any]) -> dict[str, Any]:
    """With the same meaning today, as near as can be."""
    spelling = dict(stored.get("spelling", {}))
    if spelling.get("post_glitch_tokens", False) is None:  # it meant "unless some are listed"
        spelling["post_glitch_tokens"] = not spelling["glitch_tokens"]
    questions = dict(stored.get("questions", {}))
    if "continuations" in (sampling := questions.get("sampling", {})):
        kept = {key: value for key, value in sampling.items() if key not in FIXED_SAMPLING}
        questions["sampling"] = kept if sampling["continuations"] else {"budget": 0, **kept}
    return {**stored, "spelling": spelling, "questions": questions}
