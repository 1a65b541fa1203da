"""What the questions study will cost on one model."""

from tokengeo.forks import workload
from tokengeo.forks.estimates import estimate_search
from tokengeo.pipeline.estimates import PlannedModel
from tokengeo.studies.questions.config import QuestionsConfig
from tokengeo.studies.questions.search import PROMPT_TOKENS, SEARCH
from tokengeo.studies.questions.stages.questions_step_states import DEFAULT_LAYER_COUNT

FLOAT16_BYTES, SENTENCE_TOKENS = 2, 15


def plan(config: QuestionsConfig, model: PlannedModel) -> dict[str, str]:
    """The study's lines of `tokengeo plan`, by heading."""
    section, search = config.questions, config.questions.search
    estimate = estimate_search(SEARCH, config, model)
    steered_shards = min(search.shard_count, section.steering.steering_shards)
    steering = steered_shards * workload.steering_tokens(search, section.steering, PROMPT_TOKENS)
    sampled_shards = min(search.shard_count, section.sampling.shards or search.shard_count)
    sampled = min(search.positions, sampled_shards * search.positions_per_shard)
    sampling = sampled * section.sampling.budget * search.max_new_tokens
    searching = estimate.tokens if section.has_swaps else search.positions * search.max_new_tokens
    lines = {
        "questions": f"{section.count:,}, in {model.model_jobs} model jobs",
        "  swaps": f"{estimate.swaps if section.has_swaps else 0:,.0f}",
        "  tokens": f"{searching:,.0f} to search, at most {sampling:,.0f} to sample, "
        f"{steering:,.0f} to steer",
    }
    if sampling and section.state_layers != []:
        layers = len(section.state_layers or ()) or min(DEFAULT_LAYER_COUNT, model.size.layers)
        steps = search.max_new_tokens / (SENTENCE_TOKENS if section.steps == "sentences" else 1)
        size = sampled * steps * layers * model.size.width * FLOAT16_BYTES
        lines["  states"] = f"up to {size / 1e9:.2f} GB on disk"
    if model.pilot:
        lines["  flips"] = f"{estimate.significant:,.0f}"
    return lines
