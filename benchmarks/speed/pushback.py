"""The first-letter prompt over the post's grid of k."""

from functools import partial

import numpy as np
import torch

from speed.bench import batches
from speed.rows import Row, interleaved, same_items
from tokengeo.config.schema import Resources
from tokengeo.models.edited_prompts import Prompter
from tokengeo.studies.spelling.config import SpellingConfig
from tokengeo.studies.spelling.edits import Editor
from tokengeo.studies.spelling.prompting.templates import read_prompt

BATCH = 32


def rows(bench):
    rng, model = np.random.default_rng(0), bench.model
    prompter = Prompter(model, bench.tokenizer, Resources().batch_size)
    defaults = SpellingConfig(models={})
    template = read_prompt(defaults, "first_letter")
    # The cost is the same along any direction, so these probes are random.
    weights = rng.standard_normal((26, model.embedding.shape[1]), np.float32)
    editor = Editor(weights, np.zeros(26, np.float32), 1, 0)
    tokens = rng.integers(300, 1000, 2 * bench.options.positions).tolist()
    vectors = [
        editor.apply(vector, token, "pushback", k, "A")
        for token, vector in zip(tokens, model.embed(tokens).float().cpu().numpy(), strict=True)
        for k in (0, *defaults.spelling.pushback_k)
    ]

    before, after = template.split("{token}")
    opening = bench.tokenizer.opening(before)
    whole = model.embed([*opening, 0, *prompter.tokens_of(after)])

    @torch.inference_mode()
    def full_prompts(size):
        said = []
        for batch in batches(vectors, size):
            inputs = whole.repeat(len(batch), 1, 1)
            inputs[:, len(opening)] = torch.from_numpy(np.array(batch)).to(inputs)
            out = bench.plain(inputs_embeds=inputs, use_cache=False, logits_to_keep=1)
            said += [
                bench.tokenizer.decode([token]) for token in out.logits[:, -1].argmax(-1).tolist()
            ]
        return said

    sides = {size: partial(full_prompts, size) for size in (1, BATCH)}
    sides["ours"] = partial(prompter.next_texts, template, vectors)
    runs = interleaved(sides, bench.options.rounds)
    ours, seconds = runs["ours"]
    for name, size, target in (
        ("one pass per prompt", 1, "8×"),
        ("batched full prompts", BATCH, "3×"),
    ):
        theirs, baseline = runs[size]
        yield Row("Pushback sweep", name, seconds, baseline, target, *same_items(ours, theirs))
