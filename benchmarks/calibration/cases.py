"""Every tested claim, with the worlds in which it is true and those in which it is false."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from calibration import (
    fork_worlds,
    geometry_worlds,
    move_worlds,
    probe_worlds,
    spelling_worlds,
    step_worlds,
)
from tokengeo.studies.chess import claims as chess_claims
from tokengeo.studies.questions import claims as question_claims
from tokengeo.studies.spelling import claims as spelling_claims
from tokengeo.verdicts.claim import AnyClaim, Claim, Finding, claims_in
from tokengeo.verdicts.verdict import LEVEL

FAMILIES = [
    claims_in(package, Claim) for package in (chess_claims, question_claims, spelling_claims)
]
CLAIMS = {claim.id: claim for family in FAMILIES for claim in family}
LARGEST_FAMILY = max(len([c for c in family if not c.descriptive]) for family in FAMILIES)
HARSHEST_LEVEL = LEVEL / LARGEST_FAMILY
# These run another claim's test on another task, so that claim's worlds calibrate them too.
SAME_RULE_AS = {"Q4": "C4", "Q12": "C12"}


@dataclass(frozen=True)
class Case:
    """A claim in a world whose truth is known."""

    claim: AnyClaim
    world: str
    true: bool
    evidence: Callable[[np.random.Generator], Any]  # with the parts that the claim's test reads

    def find(self, seed: int) -> Finding:
        """In one draw of the world."""
        return self.claim.find(self.evidence(np.random.default_rng([seed, self.true])))

    def passes(self, seed: int) -> bool:
        """A true claim must hold under the harshest correction. A false one errs with none."""
        found = self.find(seed)
        if self.true:
            return max(found.p_value, found.margin_p) <= HARSHEST_LEVEL
        return found.p_value <= LEVEL


UNRELATED = ["meaningless_probes", "token_pair_only"]
NO_BOARD_IN_Z = ["board_in_y_only", "ply_and_side_only", "recent_moves_in_z"]
# The worlds of `geometry_worlds` where the claim is true, and those where it is false.
GEOMETRY = {
    "C3": (
        ["board_in_z", "board_beside_rare_pieces"],
        ["q_favours_common_pieces", *UNRELATED, *NO_BOARD_IN_Z],
    ),
    "C4": (
        ["token_pair_only"],
        ["random_weights", "any_rotation_in_the_span", "random_embeddings"],
    ),
    "C5": (["ears_hold_files"], ["few_pairs_draw_ears", *UNRELATED]),
    "C6": (
        ["branch_turns_to_pieces"],
        ["meaningless_probes", "lines_of_tokens", "branch_token_turns_to_pieces"],
    ),
    "C8": (["branch_turns_to_pieces"], [*UNRELATED, "any_rotation_in_the_span", "q_follows_y"]),
    "C10": (["board_in_z"], [*UNRELATED, *NO_BOARD_IN_Z]),
    "Q5": (["ears_of_problems"], ["few_pairs_draw_ears", *UNRELATED]),
}
# Elsewhere a claim's first world is true, and so are these.
ALSO_TRUE = {"probes fitted on centred embeddings"}


def _geometry_evidence(world: str, rng: np.random.Generator) -> geometry_worlds.Evidence:
    points = getattr(geometry_worlds, world)(rng)
    return geometry_worlds.Evidence(points, has_lines=world == "lines_of_tokens")


def _cases(claim: AnyClaim) -> list[Case]:
    """Outside `GEOMETRY`, a claim's worlds are named after it: `C11`, or the function `s5`."""
    true, false = GEOMETRY.get(claim.id, ([], []))
    cases = [
        Case(claim, world.replace("_", " "), world in true, partial(_geometry_evidence, world))
        for world in true + false
    ]
    if evidence := getattr(spelling_worlds, claim.id.lower(), None):
        cases.append(Case(claim, "planted", True, partial(evidence, planted=True)))
        cases.append(Case(claim, "null", False, partial(evidence, planted=False)))
    for module in (fork_worlds, probe_worlds, move_worlds, spelling_worlds, step_worlds):
        for place, (world, evidence) in enumerate(getattr(module, claim.id, {}).items()):
            cases.append(Case(claim, world, place == 0 or world in ALSO_TRUE, evidence))
    return cases


CASES = [case for claim in CLAIMS.values() for case in _cases(claim)]
