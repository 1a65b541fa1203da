"""How well each stored layer predicts the curves of held-out questions."""

from dataclasses import dataclass

from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, per_model
from tokengeo.studies.questions.config import STUDY, QuestionsConfig
from tokengeo.studies.questions.outputs import FORKS, STATE


@dataclass(frozen=True)
class Params:
    """The seed of the folds."""

    seed: int


def run(job: Job, params: Params) -> None:
    from tokengeo.forks.state.curve_probe import probe_curves, unmeasured
    from tokengeo.forks.state.evidence import KEYS, CurveEvidence

    evidence = CurveEvidence(job, FORKS, params.seed)
    if not evidence.was_sampled:
        job.write(
            STATE.curve_probe, unmeasured("With questions.sampling.budget at 0, there is no curve.")
        )
        job.write(STATE.probed_curve, [])
        return
    states = evidence.states.merge(evidence.geometry[[*KEYS, "entropy"]], on=KEYS, how="left")
    scores, probed = probe_curves(states, evidence.shards, evidence.layers, params.seed)
    job.write(STATE.curve_probe, scores)
    probed = probed.rename(columns={"problem": FORKS.problem})
    job.write(STATE.probed_curve, probed if len(probed) else [])


STAGE: Stage[QuestionsConfig, Params] = Stage(
    name="questions_probe_curves",
    jobs=per_model(STUDY),
    params=lambda config, job: Params(config.seed_of("controls")),
    run=run,
)
