"""How well the state, the geometry and cheaper predictors find the forks of held-out questions."""

from tokengeo.forks.stages.fork_predictors import Params
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model
from tokengeo.studies.questions.config import STUDY, QuestionsConfig
from tokengeo.studies.questions.outputs import FORKS, STATE


def run(job: Job, params: Params) -> None:
    from tokengeo.forks.claims.user_predictor import user_scores
    from tokengeo.forks.state import predictors
    from tokengeo.forks.state.evidence import SAMPLING_IS_OFF, CurveEvidence
    from tokengeo.verdicts.reasons import sentence

    evidence = CurveEvidence(job, FORKS, params.seed)
    if not evidence.was_sampled:
        job.write(STATE.predictors, predictors.without_steps(sentence(SAMPLING_IS_OFF)))
        return
    probed = evidence.table(STATE.probed_curve, ["step", "layer", "probability"])
    steps = predictors.candidate_steps(evidence.sampled_steps, evidence.states, probed)
    of_user = {}
    # It is called even if there are too few forks to measure it, so that a pilot finds its faults.
    if (function := params.predictor) and len(steps):
        scores = user_scores(function, predictors.before_sampling(steps, evidence))
        of_user[f"{function.file}:{function.name}"] = scores
    shards, layers = evidence.shards, evidence.layers
    job.write(
        STATE.predictors,
        predictors.step_predictor_rows(steps, shards, layers, of_user, params.seed),
    )


def _params(config: QuestionsConfig, job: Wildcards) -> Params:
    return Params.of(config, config.questions.predictor)


STAGE: Stage[QuestionsConfig, Params] = Stage(
    name="questions_fork_predictors",
    jobs=per_model(STUDY),
    params=_params,
    run=run,
    check=lambda config, job: _params(config, job).check(),
)
