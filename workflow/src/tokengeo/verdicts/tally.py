"""Stored verdicts, sorted by their outcome."""

from collections.abc import Mapping, Sequence
from typing import Any

Stored = Mapping[str, Any]  # a claim's entry in `claims.json`

OUTCOMES = {
    "holds": "The pattern appears and beats every tested control, by enough to matter.",
    "real but small": "It appears and beats them, but is not shown to be large enough to matter.",
    "contradicted": "The data show that the claimed pattern is absent.",
    "explained by a control": "The pattern appears, but a duller explanation gives it too.",
    "inconclusive": "The run cannot tell. This is no evidence that the claim is false.",
    "not applicable": "This model or config cannot test the claim.",
    "descriptive": "The number is measured and not tested.",
}


def tally(claims: Sequence[Stored]) -> dict[str, list[Stored]]:
    """The claims of each outcome that occurs, in the order of `OUTCOMES`."""
    grouped = {outcome: [c for c in claims if c["outcome"] == outcome] for outcome in OUTCOMES}
    return {outcome: found for outcome, found in grouped.items() if found}
