"""Judge the chess claims under both charge modes and with both kinds of probe."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace

from tokengeo.forks.claims.charge_modes import with_both_modes
from tokengeo.forks.outputs import CHARGE_MODES
from tokengeo.progress import track
from tokengeo.studies.chess.claims.claim import ChessClaim
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.studies.chess.claims.premises import POOR_MOVES, unmet_premises
from tokengeo.studies.chess.games.examples import NEGATIVES
from tokengeo.verdicts.claim import Finding
from tokengeo.verdicts.verdict import LEVEL, Verdict, judge


class _Families:
    """Judges all claims under one setting after another, and repeats no test needlessly."""

    def __init__(self, claims: Sequence[ChessClaim]) -> None:
        self._claims = claims
        self._findings: dict[Hashable, Finding] = {}

    def judge(self, evidence: ChessEvidence) -> dict[str, Verdict]:
        family: dict[ChessClaim, Finding] = {}
        what = f"claims, {evidence.charge_mode} charge, {evidence.negatives} negatives"
        for claim in track(self._claims, what):
            key = (
                claim.id,
                evidence.charge_mode if claim.uses_q else None,
                evidence.negatives if claim.uses_couplings else None,
                claim.can_be_tested(evidence),
            )
            if key not in self._findings:
                self._findings[key] = claim.find(evidence)
            family[claim] = self._findings[key]
        premises = unmet_premises(family, evidence)
        return judge({claim: found.given(premises[claim]) for claim, found in family.items()})


def judge_claims(
    claims: Sequence[ChessClaim],
    configured: ChessEvidence,
    on_charge_mode: Callable[[ChessEvidence], None],
) -> list[Verdict]:
    """The verdicts under the configured settings, each with those under the others.

    `on_charge_mode` is shown each mode's evidence, since only one at a time is kept in memory.
    """
    (other_mode,) = set(CHARGE_MODES) - {configured.charge_mode}
    (other_negatives,) = set(NEGATIVES) - {configured.negatives}
    families = _Families(claims)

    by_mode = {}
    for evidence in _per_charge_mode(configured, other_mode):
        by_mode[evidence.charge_mode] = families.judge(evidence)
        on_charge_mode(evidence)
    del evidence
    with_other_probes = families.judge(replace(configured, negatives=other_negatives))

    first = by_mode[configured.charge_mode]
    verdicts = []
    for claim in claims:
        verdict = first[claim.id]
        if claim.vouches_for_moves and verdict.finding.p_value > LEVEL:
            verdict = replace(verdict, flags=(POOR_MOVES,))
        if claim.uses_q:
            verdict = with_both_modes(verdict, by_mode)
        if claim.uses_couplings:
            variants = {
                **verdict.variants,
                f"with_{other_negatives}_negatives": with_other_probes[claim.id],
            }
            verdict = replace(verdict, variants=variants)
        verdicts.append(verdict)
    return verdicts


def _per_charge_mode(configured: ChessEvidence, other_mode: str) -> Iterator[ChessEvidence]:
    yield replace(configured)  # a copy, whose cached parts go when it does
    # Regions are drawn on the first mode's components, and mean nothing on the other's.
    yield replace(configured, charge_mode=other_mode, ear_regions=None, line_regions=None)
