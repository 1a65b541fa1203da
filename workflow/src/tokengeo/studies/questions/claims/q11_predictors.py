"""Q11: whether blurriness and |q| tell which steps of a held-out question are confirmed forks."""

from dataclasses import replace

from tokengeo.forks.state.claim import BASELINES, predicts_forks
from tokengeo.forks.state.evidence import SAMPLING_IS_OFF
from tokengeo.studies.questions.claims.evidence import QuestionEvidence
from tokengeo.studies.questions.claims.samples import QUESTIONS, WITH_CURVES
from tokengeo.verdicts.claim import Claim, Finding, Unit

WITH_A_FORK = Unit("questions with a fork", QUESTIONS.needed)


def _test(evidence: QuestionEvidence) -> Finding:
    curves = evidence.curves
    if not curves.was_sampled:
        return replace(Finding.not_applicable(SAMPLING_IS_OFF), needs_premises=False)
    steps = curves.sampled_steps
    finding = predicts_forks(steps, evidence.charge_mode, WITH_A_FORK, curves.seed)
    forks, undecided = int(steps["significant"].sum()), int(steps["undecided"].sum())
    return replace(
        finding,
        needs_premises=False,  # they are about flips
        details={"steps": len(steps), "forks": forks, "undecided_steps": undecided},
        remark=(
            f"of {len(steps):,} sampled steps, {forks:,} are confirmed forks, and {undecided:,} "
            "others could still be large ones"
        ),
    )


CLAIM = Claim(
    id="Q11",
    wording="The holonomy's geometry predicts where another token would change the answer",
    denial="The holonomy's geometry does not predict where another token would change the answer",
    measure="the held-out AUROC of blurriness and q's length for confirmed forks",
    bar="The AUROC must be above 0.5, and the geometry must add more than 0.01 to each control's.",
    controls=tuple(BASELINES),
    test=_test,
    samples=WITH_CURVES,
    figures=("fork_predictors",),
)
