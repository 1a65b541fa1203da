"""Let a model write a few tokens after each prompt."""

from collections.abc import Sequence

from tokengeo.config.runtime import Runtime
from tokengeo.models.causal_model import CausalModel
from tokengeo.models.decoder import Row, Script
from tokengeo.models.plain_decoder import open_decoder


def continue_greedily(
    model: CausalModel,
    prompts: Sequence[list[int]],
    lengths: Sequence[int],
    stop_tokens: frozenset[int],
    runtime: Runtime,
) -> list[list[int]]:
    """Each prompt's greedy completion, cut at its length or after a stop token."""

    def write(prompt: list[int], length: int, tokens: list[int]) -> Script:
        unfed = prompt[-1]
        while len(tokens) < length and not (tokens and tokens[-1] in stop_tokens):
            unfed = (yield [unfed]).token
            tokens.append(unfed)

    completions: list[list[int]] = [[] for _ in prompts]
    cache_tokens, room = model.cache_tokens(runtime.cache_gb), max(lengths)
    at_once = max(1, cache_tokens // (max(map(len, prompts)) + room))
    # The decoder copies what a prefix shares with its first, and one game's prompts share most.
    longest_first = sorted(range(len(prompts)), key=lambda i: -len(prompts[i]))
    for start in range(0, len(prompts), at_once):
        group = longest_first[start : start + at_once]
        rows = [
            Row(place, len(prompts[i]) - 1, write(prompts[i], lengths[i], completions[i]))
            for place, i in enumerate(group)
        ]
        prefixes, batch_size = [prompts[i][:-1] for i in group], min(runtime.batch_size, len(rows))
        decoder = open_decoder(model, prefixes, batch_size, cache_tokens, room)
        decoder.run(rows, "completions written")
    return completions
