"""What the chess claims take for granted. Premises are judged without the correction."""

from collections.abc import Mapping

from tokengeo.forks.claims.premises import noise_premise
from tokengeo.studies.chess.claims.claim import ChessClaim
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.verdicts.claim import Finding
from tokengeo.verdicts.reasons import comparison, number, sentence
from tokengeo.verdicts.verdict import LEVEL

LEAST_AT_BRANCHES = 0.6
POOR_MOVES = (
    "The model's moves are not shown to be better than random ones or a fixed taste, so a changed "
    "move may not be a changed judgement."
)


def unmet_premises(
    findings: Mapping[ChessClaim, Finding], evidence: ChessEvidence
) -> dict[ChessClaim, str]:
    """For each claim, the first of its premises that the run fails; empty if there is none."""
    at_prompt = [
        _probes_premise(claim, finding)
        for claim, finding in findings.items()
        if claim.vouches_for_probes
    ]
    at_branches = _branches_premise(evidence) if evidence.has_points else ""
    noise = noise_premise(evidence.forks.answers)
    premises = {}
    for claim in findings:
        needed = [
            *([at_branches] if claim.uses_couplings else []),
            *(at_prompt if claim.uses_couplings or claim.uses_edits else []),
            *([noise] if claim.uses_q else []),
        ]
        premises[claim] = next(filter(None, needed), "")
    return premises


def _probes_premise(claim: ChessClaim, finding: Finding) -> str:
    if finding.p_value <= LEVEL:
        return ""
    plain = f"the probes are not shown to read the board ({claim.id})"
    if not finding.can_decide:
        return plain
    weakest = max(finding.hurdles, key=lambda hurdle: hurdle.lead.p_value)
    return f"{plain}. {sentence(comparison(claim, finding, weakest))}"


def _branches_premise(evidence: ChessEvidence) -> str:
    accuracy = evidence.accuracy_at_branches(evidence.negatives)
    if accuracy.above(LEAST_AT_BRANCHES) <= LEVEL:
        return ""
    return (
        "the probes do not read the board at branch points. Their balanced accuracy there is "
        f"{number(accuracy.value)}, against the {LEAST_AT_BRANCHES} that it must be shown to exceed"
    )
