"""How much work the prompts imply, before anything has run."""

from tokengeo.studies.spelling.config import SpellingConfig
from tokengeo.studies.spelling.edits import ADDITIONS, PUSHBACKS, TO_BOUNDARY
from tokengeo.studies.spelling.glitch_tokens import POST_GLITCH_TOKENS
from tokengeo.studies.spelling.long_tokens import ERASED_PLACES
from tokengeo.studies.spelling.prompting.trials import LETTERS_ADDED

# The prompt before the edited token is computed once, so only what follows it counts.
TOKENS_AFTER_EDIT = 7


def letter_shard_tokens(config: SpellingConfig) -> float:
    """The tokens that one job of `letter_prompts` computes."""
    section, samples = config.spelling, config.spelling.samples
    per_pushed_token = len(PUSHBACKS) * len(section.pushback_k) + len(TO_BOUNDARY) + 1  # LEACE
    per_added_token = LETTERS_ADDED * len(ADDITIONS) * len(section.addition_sizes)
    edits = samples.pushback * per_pushed_token + samples.addition * per_added_token
    prompts = samples.first_letter + 2 * samples.presence + edits
    return prompts * TOKENS_AFTER_EDIT / section.shards


def long_token_job_tokens(config: SpellingConfig) -> float:
    """The most tokens that `long_token_prompts` computes."""
    per_token = 1 + len(config.spelling.pushback_k) + len(ERASED_PLACES)
    return config.spelling.samples.long_tokens * per_token * TOKENS_AFTER_EDIT


def glitch_job_tokens(config: SpellingConfig) -> float:
    """The most tokens that `define_glitch_tokens` computes."""
    definitions = 2 * len(POST_GLITCH_TOKENS) if config.spelling.post_glitch_tokens else 0
    return definitions * (config.spelling.definition_tokens + 1.5 * TOKENS_AFTER_EDIT)


def definition_shard_tokens(config: SpellingConfig) -> float:
    """The tokens that one job of `define_tokens` computes."""
    section, samples = config.spelling, config.spelling.samples
    # No edit, and then each edit beside its control.
    per_word = 1 + 2 * len(section.definition_k) + 2 * len(section.addition_sizes)
    unedited = 2 * (samples.near_centroid + len(section.glitch_tokens))
    definitions = samples.definitions * per_word + unedited
    return definitions * (section.definition_tokens + 1.5 * TOKENS_AFTER_EDIT) / section.shards
