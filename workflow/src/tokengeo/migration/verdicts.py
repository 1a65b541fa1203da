"""Claims as format 1 stored them, with a `verdict` and no `outcome`."""

from typing import Any

# "not supported" stays, since format 1 did not tell a contradicted claim from an open one.
OUTCOMES = {"supported": "holds", "too little data": "inconclusive"}
NO_REASON = "The release that stored this run gave no reasons."


def with_outcome(claim: dict[str, Any]) -> dict[str, Any]:
    """The stored claim, with an `outcome` and a `reason` if it lacks them."""
    if "outcome" in claim:
        return claim
    return {
        **claim,
        "outcome": OUTCOMES.get(claim["verdict"], claim["verdict"]),
        "reason": NO_REASON,
    }
