"""From the findings of a family of claims to their verdicts, and how those are stored."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from tokengeo.store.files import write_record
from tokengeo.verdicts import reasons
from tokengeo.verdicts.claim import AnyClaim, Control, Finding, Hurdle
from tokengeo.verdicts.statistics import Estimate, holm, holm_level

LEVEL = 0.05
Outcome = Literal[
    "holds",
    "real but small",
    "contradicted",
    "explained by a control",
    "inconclusive",
    "not applicable",
    "descriptive",
]
# What is stored of a claim's verdict under other settings.
_BRIEF_KEYS = (
    "value",
    "interval",
    "outcome",
    "reason",
    "detectable",
    "pattern_appears",
    "beats_controls",
    "adjusted_p",
    "adjusted_margin_p",
    "nulls",
    "details",
)


@dataclass(frozen=True)
class Refutation:
    """A lead that is shown to be less than its margin."""

    hurdle: Hurdle
    adjusted_p: float


@dataclass(frozen=True)
class Verdict:
    """What one model's run says of one claim."""

    claim: AnyClaim
    finding: Finding
    # The finding's two p-values after Holm's correction; None if the claim is outside it.
    adjusted_p: float | None
    adjusted_margin_p: float | None
    level: float = LEVEL  # the greatest p-value that the correction would have let pass
    refutation: Refutation | None = None
    flags: tuple[str, ...] = ()  # sentences of warning
    # For a claim about q: the mode that this verdict is for, and the verdict under each mode.
    charge_mode: str | None = None
    charge_modes: Mapping[str, "Verdict"] = field(default_factory=dict)
    variants: Mapping[str, "Verdict"] = field(default_factory=dict)  # by their key in the record

    @property
    def outcome(self) -> Outcome:
        """How the claim came out."""
        return self._decision()[0]

    @property
    def measure(self) -> str:
        """What the value is."""
        return self.finding.measure or self.claim.measure

    @property
    def reason(self) -> str:
        """A plain sentence, the numbers that decide the outcome, and the source's beside ours."""
        source = reasons.beside_source(self.claim, self.finding)
        return reasons.sentences(self._decision()[1], source, self.finding.remark)

    def _decision(self) -> tuple[Outcome, str]:
        claim, finding = self.claim, self.finding
        if not finding.applies:
            return "not applicable", reasons.sentence(finding.why_unmeasured)
        if finding.unmet_premise and finding.pattern:
            return "inconclusive", reasons.unmet_premise(claim, finding)
        if not finding.has_enough_data:
            return "inconclusive", reasons.too_little_data(claim, finding)
        if self.adjusted_p is None or self.adjusted_margin_p is None:
            return "descriptive", reasons.described(claim, finding)
        if self.adjusted_margin_p <= LEVEL:
            return "holds", reasons.holds(claim, finding, self.adjusted_margin_p)
        if self.adjusted_p <= LEVEL:
            return "real but small", reasons.real_but_small(claim, finding, self.adjusted_p)
        if refutation := self.refutation:
            why = reasons.refuted(claim, finding, refutation.hurdle, refutation.adjusted_p)
            return "explained by a control" if refutation.hurdle.is_rival else "contradicted", why
        return "inconclusive", reasons.undecided(claim, finding, self.adjusted_p, LEVEL)

    @property
    def detectable(self) -> float | None:
        """The smallest effect that this run would find 80% of the time."""
        return self.finding.detectable(self.level)

    @property
    def pattern_appears(self) -> bool | None:
        """Without the correction; None if it was not tested."""
        return self._is_significant(self.finding.pattern_p)

    @property
    def beats_controls(self) -> bool | None:
        """Without the correction; None if it was not tested."""
        return self._is_significant(self.finding.controls_p)

    def _is_significant(self, p_value: float | None) -> bool | None:
        if p_value is None or not self.finding.has_enough_data:
            return None
        return p_value <= LEVEL

    def _control_record(self, control: Control) -> dict[str, Any]:
        return {
            "name": control.name,
            **_estimate_record(control.estimate),
            "p": control.p_value,
            "role": control.role,
            "passed": self._is_significant(control.p_value),
        }

    def as_record(self) -> dict[str, Any]:
        """As it stands in `claims.json`."""
        claim, finding = self.claim, self.finding
        record = {
            "id": claim.id,
            "claim": claim.wording,
            "measure": self.measure,
            "bar": claim.bar,
            "figures": list(claim.figures),
            "source_value": claim.source_value,
            "source_says": claim.source_says,
            **_estimate_record(finding.estimate),
            "outcome": self.outcome,
            "reason": self.reason,
            "detectable": self.detectable,
            "pattern_appears": self.pattern_appears,
            "beats_controls": self.beats_controls,
            "pattern_p": finding.pattern_p,
            "adjusted_p": self.adjusted_p,
            "adjusted_margin_p": self.adjusted_margin_p,
            "nulls": [self._control_record(control) for control in finding.controls],
            "counts": {
                unit.name: {"found": int(count), "needed": unit.needed}
                for unit, count in finding.counts.items()
            },
            "details": {name: _json_value(value) for name, value in finding.details.items()},
            "flags": list(self.flags),
        }
        if self.charge_mode:
            record["charge_mode"] = self.charge_mode
            record["charge_modes"] = _brief_records(self.charge_modes)
        return record | _brief_records(self.variants)


def _json_value(value: float | bool) -> float | bool | None:
    if isinstance(value, bool):
        return value
    return None if math.isnan(value) else float(value)


def _estimate_record(estimate: Estimate) -> dict[str, Any]:
    return {"value": _json_value(estimate.value), "interval": estimate.interval}


def _brief_records(verdicts: Mapping[str, Verdict]) -> dict[str, Any]:
    records = {name: verdict.as_record() for name, verdict in verdicts.items()}
    return {
        name: {key: records[name][key] for key in (*_BRIEF_KEYS, *verdict.variants)}
        for name, verdict in verdicts.items()
    }


def judge(family: Mapping[AnyClaim, Finding]) -> dict[str, Verdict]:
    """The verdicts by id, corrected together. A family is one study's claims on one model."""
    verdicts = _judge_together(family)
    for name in dict.fromkeys(name for finding in family.values() for name in finding.variants):
        varied = _judge_together(
            {claim: finding.variants.get(name, finding) for claim, finding in family.items()}
        )
        for claim, finding in family.items():
            if name in finding.variants:
                variants = {**verdicts[claim.id].variants, name: varied[claim.id]}
                verdicts[claim.id] = replace(verdicts[claim.id], variants=variants)
    return verdicts


def _judge_together(family: Mapping[AnyClaim, Finding]) -> dict[str, Verdict]:
    tested = {
        claim: finding
        for claim, finding in family.items()
        if finding.applies and not claim.descriptive
    }
    p_values = {claim: finding.p_value for claim, finding in tested.items()}
    adjusted = dict(zip(tested, holm(list(p_values.values())), strict=True))
    by_margins = holm([finding.margin_p for finding in tested.values()])
    adjusted_margin = {
        claim: max(adjusted[claim], p_value)
        for claim, p_value in zip(tested, by_margins, strict=True)
    }
    refutations = _refutations(tested)
    verdicts = {}
    for claim, finding in family.items():
        others = [p_value for other, p_value in p_values.items() if other is not claim]
        level = holm_level(others, LEVEL)
        verdicts[claim.id] = Verdict(
            claim,
            finding,
            adjusted.get(claim),
            adjusted_margin.get(claim),
            level,
            refutations.get(claim),
        )
    return verdicts


def _refutations(tested: Mapping[AnyClaim, Finding]) -> dict[AnyClaim, Refutation]:
    """The tests against the claims are one family, with a correction of its own."""
    opposed = [
        (claim, hurdle, hurdle.lead.absent_p)
        for claim, finding in tested.items()
        for hurdle in finding.hurdles
        if finding.can_decide and hurdle.lead.absent_p is not None
    ]
    adjusted = holm([absent_p for _, _, absent_p in opposed])
    shown: dict[AnyClaim, list[Refutation]] = {}
    for (claim, hurdle, _), adjusted_p in zip(opposed, adjusted, strict=True):
        pattern_appears = tested[claim].hurdles[0].lead.p_value <= LEVEL
        # A lead that is itself significant is small, not absent.
        is_absent = adjusted_p <= LEVEL and hurdle.lead.p_value > LEVEL
        if is_absent and (pattern_appears or not hurdle.is_rival):
            shown.setdefault(claim, []).append(Refutation(hurdle, adjusted_p))
    return {
        claim: min(found, key=lambda one: (one.hurdle.is_rival, one.adjusted_p))
        for claim, found in shown.items()
    }


def write_verdicts(path: Path, verdicts: Iterable[Verdict]) -> None:
    """Store one study's verdicts on one model."""
    write_record(path, {"claims": [verdict.as_record() for verdict in verdicts]})
