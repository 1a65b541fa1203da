"""Why a claim has its outcome: a plain sentence, and then the two numbers that were compared."""

import math

from tokengeo.verdicts.claim import AnyClaim, Finding, Hurdle

CORRECTED = "after Holm's correction"


def too_little_data(claim: AnyClaim, finding: Finding) -> str:
    """What is missing."""
    shortfalls = [
        f"{count} of the {unit.needed} {unit.name} that a verdict needs"
        for unit, count in finding.counts.items()
        if count < unit.needed
    ]
    plain = "the run is too small to tell" if shortfalls else "the run has nothing to measure"
    return sentences(
        finding.why_unmeasured or plain,
        f"the run has {' and '.join(shortfalls)}" if shortfalls else "",
        _of_pattern(claim, finding),
    )


def unmet_premise(claim: AnyClaim, finding: Finding) -> str:
    """The premise with its own numbers, and then those that decide nothing."""
    untested = _of_pattern(claim, finding)
    return sentences(
        f"the run cannot test this, because {finding.unmet_premise}",
        untested and f"the claim's own numbers then decide nothing: {untested}",
    )


def described(claim: AnyClaim, finding: Finding) -> str:
    """The value of a claim that is not tested."""
    value = f"{finding.measure or claim.measure} is {number(finding.estimate.value)}"
    return sentences(
        "this is measured and not tested",
        value if claim.source_value is None else "",  # `beside_source` gives it
        finding.unmet_premise and f"it may mean nothing, because {finding.unmet_premise}",
    )


def holds(claim: AnyClaim, finding: Finding, adjusted_p: float) -> str:
    """The pattern, and the closest call among the other tests."""
    closest = max(finding.hurdles[1:], key=lambda hurdle: hurdle.lead.margin_p, default=None)
    return sentences(
        claim.wording,
        _of_pattern(claim, finding),
        f"in the closest other test, {comparison(claim, finding, closest)}" if closest else "",
        f"every test is passed by enough to matter (p = {adjusted_p:.2g} {CORRECTED})",
    )


def real_but_small(claim: AnyClaim, finding: Finding, adjusted_p: float) -> str:
    """The lead that is least surely above its margin."""
    hurdle = max(finding.hurdles_with_a_margin, key=lambda hurdle: hurdle.lead.margin_p)
    size, margin = number(hurdle.lead.size), number(hurdle.lead.margin)
    return sentences(
        f"{claim.wording}, but not surely by enough to matter",
        comparison(claim, finding, hurdle),
        f"that difference of {size} is real (p = {adjusted_p:.2g} {CORRECTED}), "
        f"but is not shown to reach {margin}, the least that would matter",
    )


def refuted(claim: AnyClaim, finding: Finding, hurdle: Hurdle, adjusted_p: float) -> str:
    """Which lead is shown to be missing."""
    plain = claim.denial
    if hurdle.control:
        plain = hurdle.control.denial or f"a duller explanation gives the same: {hurdle.name}"
    margin = hurdle.lead.margin
    shown = "the difference is more than chance"
    if margin:
        shown = f"that rules out {number(margin)}, the least difference that would matter"
    return sentences(
        plain,
        comparison(claim, finding, hurdle),
        f"{shown} (p = {adjusted_p:.2g} {CORRECTED})",
    )


def undecided(claim: AnyClaim, finding: Finding, adjusted_p: float, level: float) -> str:
    """Which test is not passed, and what the correction has to do with it."""
    hurdle = finding.hurdles[0]
    if hurdle.lead.p_value <= level:
        hurdle = max(finding.hurdles, key=lambda hurdle: hurdle.lead.p_value)
    lead = hurdle.lead
    if lead.p_value <= level:
        why = (
            f"alone, that difference would count (p = {lead.p_value:.2g}), but not {CORRECTED} "
            f"(p = {adjusted_p:.2g})"
        )
    elif lead.absent_p is not None and lead.absent_p <= level:
        margin = f", which needs a difference of {number(lead.margin)}" if lead.margin else ""
        why = (
            f"alone, that would count against the claim{margin} (p = {lead.absent_p:.2g}), but "
            f"not {CORRECTED}"
        )
    else:
        why = f"the difference is too uncertain to decide (p = {lead.p_value:.2g})"
    wording = claim.wording
    wording = wording[0].lower() + wording[1:] if _starts_with_a_word(wording) else wording
    plain = f"the run cannot tell whether {wording}"
    return sentences(plain, comparison(claim, finding, hurdle), why)


def beside_source(claim: AnyClaim, finding: Finding) -> str:
    """Empty unless the source has a number of the very kind of the claim's measure."""
    if claim.source_value is None or math.isnan(finding.estimate.value):
        return ""
    ours, theirs = number(finding.estimate.value), number(claim.source_value)
    return f"{finding.measure or claim.measure} is {ours} here, and {theirs} in the source"


def comparison(claim: AnyClaim, finding: Finding, hurdle: Hurdle) -> str:
    """Such as `accuracy is 0.8, against 0.7 for a bag of tokens`."""
    lead = hurdle.lead
    # Two numbers that differ get as many digits as it takes to see how much.
    largest, gap = max(abs(lead.ours), abs(lead.theirs)), abs(lead.ours - lead.theirs)
    digits = int(min(6, max(3, math.log10(largest / gap) + 2))) if gap > 0 else 3
    ours, theirs = number(lead.ours, digits), number(lead.theirs, digits)
    name = "the bar" if hurdle.control and hurdle.control.is_condition else hurdle.name
    quantity = lead.quantity or finding.measure or claim.measure
    return f"{quantity} is {ours}, against {theirs} for {name}"


def _of_pattern(claim: AnyClaim, finding: Finding) -> str:
    is_known = finding.pattern and not math.isnan(finding.pattern.size)
    return comparison(claim, finding, finding.hurdles[0]) if is_known else ""


def number(value: float, digits: int = 3) -> str:
    """With a true minus sign."""
    if math.isnan(value):
        return "unknown"
    return f"{'−' if value < 0 else ''}{abs(value):.{digits}g}"


def sentences(*texts: str) -> str:
    """Those that are not empty, each as a sentence."""
    return " ".join(sentence(text) for text in texts if text)


def sentence(text: str) -> str:
    """With a capital and a full stop."""
    if _starts_with_a_word(text):
        text = text[0].upper() + text[1:]
    return text.removesuffix(".") + "."


def _starts_with_a_word(text: str) -> bool:
    """A symbol such as `q`, `p2` or `Δq` keeps its case."""
    first = text.split()[0].replace("-", "").rstrip(",")
    return first in ("a", "A") or (len(first) > 1 and first.isalpha() and first.isascii())
