"""Greedy completions in which one vector is added to every residual from the prompt's end on."""

from collections.abc import Sequence
from dataclasses import dataclass

from tokengeo.models.backends.protocol import Completion, Limits
from tokengeo.models.cache_budget import prefixes_at_once
from tokengeo.models.causal_model import CausalModel, Nudge
from tokengeo.models.decoder import Row, Script
from tokengeo.models.plain_decoder import open_decoder


@dataclass(frozen=True)
class EditedPrompt:
    """A prompt, and the nudge of each of its completions."""

    tokens: list[int]
    nudges: Sequence[Nudge]


def complete_edited(
    model: CausalModel,
    prompts: Sequence[EditedPrompt],
    limits: Limits,
    batch_size: int,
    cache_tokens: int,
) -> list[list[Completion]]:
    """[prompt, nudge]. Prompts and completions together keep within `cache_tokens`."""
    completions = [[Completion([]) for _ in prompt.nudges] for prompt in prompts]
    longest = max((len(prompt.tokens) for prompt in prompts), default=1)
    nudges = max((len(prompt.nudges) for prompt in prompts), default=1)
    at_once = prefixes_at_once(cache_tokens, longest, limits.max_new_tokens, batch_size, nudges)
    for start in range(0, len(prompts), at_once):
        group = prompts[start : start + at_once]
        rows = []
        for index, prompt in enumerate(group):
            for nudge, completion in zip(prompt.nudges, completions[start + index], strict=True):
                script = _finish(completion, prompt.tokens[-1], limits)
                shared = len(prompt.tokens) - 1
                rows.append(Row(index, shared, script, nudge=nudge, nudges_every_token=True))
        prefixes = [prompt.tokens[:-1] for prompt in group]
        open_decoder(
            model, prefixes, min(batch_size, len(rows)), cache_tokens, limits.max_new_tokens
        ).run(rows, "edited completions")
    return completions


def _finish(completion: Completion, token: int, limits: Limits) -> Script:
    while not completion.finish:
        token = (yield [token]).token
        completion.tokens.append(token)
        completion.finish = limits.finish(completion.tokens)
