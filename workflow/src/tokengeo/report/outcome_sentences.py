"""One model's verdicts in one study, as the sentences that open the page."""

from collections.abc import Sequence

from tokengeo.verdicts.tally import Stored, tally

NAMED_CLAIMS = 3  # more than these are left to the grid
UNTESTED = ("descriptive", "not applicable")


def outcome_sentences(subject: str, claims: Sequence[Stored]) -> str:
    """Which claims hold, and what became of the others that were tested."""
    tested = [claim for claim in claims if claim["outcome"] not in UNTESTED]
    if not tested:
        return f"No claim about {subject} could be tested on this model."
    by_outcome = tally(tested)
    holding = by_outcome.pop("holds", [])
    others = listed([f"{len(own)} {_is(own)} {outcome}" for outcome, own in by_outcome.items()])
    if not holding:
        return f"No claim about {subject} holds on this model. Of {len(tested)} tested, {others}."
    verb = "holds" if len(holding) == 1 else "hold"
    opening = f"{len(holding)} of {len(tested)} tested claims about {subject} {verb} on this model"
    if len(holding) <= NAMED_CLAIMS:
        opening += ": " + listed([f"“{claim['claim']}”" for claim in holding])
    return f"{opening}. Of the rest, {others}." if others else f"{opening}."


def listed(phrases: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def _is(claims: Sequence[Stored]) -> str:
    return "is" if len(claims) == 1 else "are"
