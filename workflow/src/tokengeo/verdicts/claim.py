"""The declaration of a claim, and what its test finds."""

import importlib
import pkgutil
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from types import ModuleType
from typing import Any, Generic, Literal, Self, TypeVar

import numpy as np

from tokengeo.verdicts.leads import Lead
from tokengeo.verdicts.statistics import Estimate

Evidence = TypeVar("Evidence")


@dataclass(frozen=True)
class Unit:
    """A kind of independent observation, and how many of them a verdict needs."""

    name: str
    needed: int


@dataclass(frozen=True)
class Sample:
    """A config key that limits how many of a unit a run can count."""

    unit: Unit
    key: str  # such as `branching.positions`
    limit: Callable[[Any], int] | None = None  # from the config, unless it is the key's own value

    def size(self, config: object) -> int:
        """The count if no observation is lost, as when a model gives no answer."""
        return int((self.limit or attrgetter(self.key))(config))


@dataclass(frozen=True)
class Control:
    """A baseline reported with a claim. Without a `lead` it is only shown."""

    name: str
    estimate: Estimate
    lead: Lead | None = None  # the claim's, over this baseline
    # It is a further part of the claim, not a rival explanation, so its failure contradicts.
    is_condition: bool = False
    denial: str = ""  # what it means if that lead is absent; a rival can do without

    @property
    def p_value(self) -> float | None:
        """For "the claim beats this baseline"; None if it is only shown."""
        return None if self.lead is None else self.lead.p_value

    @property
    def role(self) -> Literal["rival", "condition", "shown"]:
        """Whether the claim must beat it, must meet it, or is only set beside it."""
        if self.lead is None:
            return "shown"
        return "condition" if self.is_condition else "rival"


@dataclass(frozen=True)
class Hurdle:
    """One of the tests that a claim must pass: its pattern's, or a control's."""

    name: str
    lead: Lead
    control: Control | None = None

    @property
    def is_rival(self) -> bool:
        """Whether it is another explanation of the pattern."""
        return self.control is not None and not self.control.is_condition


@dataclass(frozen=True, kw_only=True)
class Finding:
    """What a claim's test measured, before any correction."""

    estimate: Estimate  # of the claim's `measure`
    pattern: Lead | None = None  # None if the claim is descriptive, or could not be measured
    against: str = "the bar"  # what the pattern's lead is over, such as `chance`
    controls: Sequence[Control] = ()
    counts: Mapping[Unit, int] = field(default_factory=dict)
    details: Mapping[str, float | bool] = field(default_factory=dict)
    measure: str | None = None  # in place of the claim's, to quote the k or size that was used
    remark: str = ""  # ends the reason: the source's own test, or why its number is not like ours
    why_unmeasured: str = ""
    applies: bool = True
    needs_premises: bool = True  # False if it says the same whether or not they are met
    unmet_premise: str = ""  # follows "because", and has the premise's own numbers
    # The same test on other data, by its key in the record. Each gets a verdict of its own.
    variants: Mapping[str, "Finding"] = field(default_factory=dict)

    @classmethod
    def unmeasured(
        cls, counts: Mapping[Unit, int], why: str = "", /, **details: float | bool
    ) -> "Finding":
        """Of a claim whose measure does not exist in this run, though more data might give it."""
        return cls(estimate=Estimate(np.nan), counts=counts, details=details, why_unmeasured=why)

    @classmethod
    def not_applicable(cls, why: str, /, **details: float | bool) -> "Finding":
        """Of a claim that this model or config cannot test at any size.

        It leaves the correction, so `why` must not depend on how the test would come out.
        """
        return replace(cls.unmeasured({}, why, **details), applies=False)

    def given(self, unmet_premise: str) -> "Finding":
        """This finding and its variants, in a run that fails that premise, unless it is empty."""
        return replace(
            self,
            unmet_premise=unmet_premise if self.needs_premises else "",
            variants={name: other.given(unmet_premise) for name, other in self.variants.items()},
        )

    @property
    def has_enough_data(self) -> bool:
        """Whether it was measured, and every count reaches its unit's minimum."""
        is_measured = not np.isnan(self.estimate.value)
        return is_measured and all(count >= unit.needed for unit, count in self.counts.items())

    @property
    def can_decide(self) -> bool:
        """Whether its tests could have found the effect, and so count for or against it."""
        return self.pattern is not None and self.has_enough_data and not self.unmet_premise

    @property
    def hurdles(self) -> list[Hurdle]:
        """The pattern's test, then each tested control's. A descriptive claim has none."""
        if self.pattern is None:
            return []
        tested = [Hurdle(one.name, one.lead, one) for one in self.controls if one.lead]
        return [Hurdle(self.against, self.pattern), *tested]

    @property
    def pattern_p(self) -> float | None:
        """For "the pattern appears"; None if it is not tested."""
        return self.pattern.p_value if self.pattern else None

    @property
    def controls_p(self) -> float | None:
        """For "the claim beats every control"; None if no control is tested."""
        return max((hurdle.lead.p_value for hurdle in self.hurdles[1:]), default=None)

    @property
    def p_value(self) -> float:
        """For "every lead is real". All must be, so the largest p-value is valid for the whole."""
        return max(hurdle.lead.p_value for hurdle in self.hurdles) if self.can_decide else 1.0

    @property
    def hurdles_with_a_margin(self) -> list[Hurdle]:
        """Those at which a real lead can still be too small."""
        return [hurdle for hurdle in self.hurdles if hurdle.lead.margin_p > hurdle.lead.p_value]

    @property
    def margin_p(self) -> float:
        """The same for "each of those leads is more than its margin"."""
        p_values = (hurdle.lead.margin_p for hurdle in self.hurdles_with_a_margin)
        return max(p_values, default=0.0) if self.can_decide else 1.0

    def detectable(self, level: float) -> float | None:
        """The least lead that its least sensitive test finds at that level, 80% of the time."""
        if not self.can_decide:
            return None
        leads = [hurdle.lead for hurdle in self.hurdles]
        sizes = [lead.detectable(level) for lead in leads if lead.detectable]
        if not sizes or not np.isfinite(sizes).all():
            return None
        return max(sizes) or None  # data with no spread say nothing of power


@dataclass(frozen=True, kw_only=True)
class Claim(Generic[Evidence]):
    """One statement about a model, and how it is tested on its study's evidence."""

    id: str  # a letter and a number, such as `C4`
    wording: str
    denial: str = ""  # what it means if its pattern is absent; a descriptive claim has none
    measure: str  # what the finding's estimate is
    bar: str = ""  # what it takes of the measure to hold; a descriptive claim has none
    controls: tuple[str, ...] = ()  # the rivals that its test must beat, as their names begin
    source_value: float | None = None  # None unless the source has a number of the same kind
    source_says: str = "ours"
    test: Callable[[Evidence], Finding]
    samples: tuple[Sample, ...] = ()  # what limits its counts, for `tokengeo plan`
    figures: tuple[str, ...] = ()  # the names of those that show it
    descriptive: bool = False  # it is measured and not tested, so it is outside the correction
    why_meaningless: str = ""  # for the architecture of the model that is judged

    def ruled_out(self, why: str) -> Self:
        """This claim, for a model whose architecture gives it no meaning."""
        return replace(self, why_meaningless=why)

    def find(self, evidence: Evidence) -> Finding:
        """Run the test."""
        if self.why_meaningless:
            return Finding.not_applicable(self.why_meaningless)
        finding = self.test(evidence)
        if finding.has_enough_data and self.descriptive != (finding.pattern is None):
            raise ValueError(f"{self.id} must either be descriptive or give a pattern.")
        return finding


AnyClaim = Claim[Any]
Kind = TypeVar("Kind", bound=AnyClaim)


def claims_in(package: ModuleType, kind: type[Kind]) -> list[Kind]:
    """Every claim that a module of the package declares, in order of id."""
    found: dict[str, Kind] = {}
    for listed in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        for value in vars(importlib.import_module(listed.name)).values():
            if not isinstance(value, Claim):
                continue
            if not isinstance(value, kind):
                raise TypeError(f"{value.id} in {listed.name} must be a {kind.__name__}.")
            if found.setdefault(value.id, value) is not value:
                raise ValueError(f"{listed.name} declares a second claim {value.id}.")
    return sorted(found.values(), key=_with_padded_number)


def _with_padded_number(claim: AnyClaim) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(4), claim.id)
