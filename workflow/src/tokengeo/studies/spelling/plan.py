"""What the spelling study will cost on one model."""

from tokengeo.pipeline.estimates import ENGINE_OVERHEAD, PlannedModel
from tokengeo.pipeline.resources import weights_gb
from tokengeo.studies.spelling import workload
from tokengeo.studies.spelling.config import SpellingConfig

FLOAT32_BYTES = 4


def plan(config: SpellingConfig, model: PlannedModel) -> dict[str, str]:
    """The study's lines of `tokengeo plan`, by heading."""
    per_shard = workload.letter_shard_tokens(config) + workload.definition_shard_tokens(config)
    tokens = config.spelling.shards * per_shard
    tokens += workload.long_token_job_tokens(config) + workload.glitch_job_tokens(config)

    row_length = config.spelling.definition_tokens + 2 * workload.TOKENS_AFTER_EDIT
    numbers_per_token = 2 * model.size.layers * model.size.key_width  # keys and values
    batch_gb = config.resources.batch_size * row_length * numbers_per_token * FLOAT32_BYTES / 1e9
    cache = min(batch_gb, config.resources.planned_cache_gb)
    memory = ENGINE_OVERHEAD * weights_gb(config, model.name, model.size) + cache
    needs = f"{tokens:,.0f} tokens to compute, {memory:.1f} GB of memory"
    return {"spelling": f"{model.model_jobs} model jobs, {needs}"}


def unjudged_claims(config: SpellingConfig) -> list[str]:
    """A line for each spelling claim that the config is too small for."""
    # The claims import slow libraries, which other commands do without.
    from tokengeo.studies.spelling import claims
    from tokengeo.verdicts.claim import Claim, claims_in
    from tokengeo.verdicts.shortfalls import shortfalls

    return shortfalls(claims_in(claims, Claim), config)
