"""Each kind of heavy work, as tokengeo does it and as a user of transformers would."""

import random
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from speed.rows import close_vectors, same_items

from tokengeo.config.runtime import Runtime
from tokengeo.models.activations import swap_activations
from tokengeo.models.backends.protocol import Decoding, Draw, Fork, Limits, Problem
from tokengeo.models.backends.transformers_backend import TransformersBackend

DECODING = Decoding(1.0, top_p=0.95)


class Sizes(NamedTuple):
    prompts: int
    prompt_tokens: int
    new_tokens: int
    branches: int  # of each prompt
    batch: int  # of the baselines, whose cache holds each row's prompt again


class Work(NamedTuple):
    name: str
    baseline: str
    ours: Callable
    theirs: Callable
    compare: Callable | None  # gives what `same_items` gives
    passes: int  # that must follow one another, and so each read every weight


class Works:
    """They share their prompts and greedy completions. No token stops a completion."""

    def __init__(self, twins, sizes):
        (self._plain, self._model), self._sizes = twins, sizes
        rng, tokens = random.Random(0), range(1, self._plain.config.vocab_size)
        self._prompts = [rng.choices(tokens, k=sizes.prompt_tokens) for _ in range(sizes.prompts)]
        self._problems = [Problem(prompt, {"": []}) for prompt in self._prompts]
        self._steps = [n * (sizes.new_tokens - 1) // sizes.branches for n in range(sizes.branches)]
        self._layer = max(1, len(self._model.blocks) // 3)
        self._cache_tokens = self._model.cache_tokens(None)
        self._greedy = self._backend().greedy(self._problems)

    def all(self):
        tokens, generate = self._sizes.new_tokens, f"`generate` in batches of {self._sizes.batch}"
        return [
            Work("Search", generate, self._search, self._plain_search, same_items, tokens),
            Work("Sampling", generate, self.sample, self._plain_sample, None, tokens),
            Work("Sampling", "our greedy decoding", self.sample, self._unsampled, None, tokens),
            Work("Steering", generate, self._steer, self._plain_steer, same_items, tokens - 1),
            Work("Activations", "batched passes", self._read, self._plain_read, close_vectors, 1),
        ]

    def _backend(self, batch_size=Runtime.batch_size):
        limits = Limits(self._sizes.new_tokens, frozenset())
        return TransformersBackend(self._model, limits, batch_size, self._cache_tokens)

    def _adopted(self, batch_size=Runtime.batch_size):
        backend = self._backend(batch_size)
        backend.adopt(self._problems, [run.tokens for run in self._greedy])
        return backend

    def _forks(self, swapped):
        """At each chosen step, with the runner-up or else the greedy token."""
        return [
            Fork(index, step, run.top_two[step].second if swapped else run.tokens[step])
            for index, run in enumerate(self._greedy)
            for step in self._steps
        ]

    def _starts(self, forks):
        return [
            (index, [*self._greedy[index].tokens[:step], token]) for index, step, token in forks
        ]

    def _search(self):
        def choose(index, run, _steps_left):
            step = len(run.tokens) - 1
            return [Fork(index, step, run.top_two[step].second)] if step in self._steps else []

        greedy, branches = self._backend().explore(self._problems, 2, choose)
        return [run.tokens for run in (*greedy, *map(branches.get, sorted(branches)))]

    def _plain_search(self):
        greedy = self._generate([(index, []) for index in range(len(self._prompts))])
        return greedy + self._generate(self._starts(self._forks(swapped=True)))

    @cached_property
    def _draws(self):
        return [Draw(fork.problem, 0, None, seed) for seed, fork in enumerate(self._forks(False))]

    def sample(self, batch_size=Runtime.batch_size):
        found = self._adopted(batch_size).sample(self._draws, DECODING, lambda count: None)
        return [run.tokens for run in found]

    def _unsampled(self):
        """Each row starts with another token, or drafts would guess it all."""
        forks = [Fork(draw.problem, 0, 1 + draw.seed) for draw in self._draws]
        return self._adopted().resume(forks)

    def _plain_sample(self):
        starts = [(draw.problem, []) for draw in self._draws]
        return self._generate(starts, do_sample=True, top_p=DECODING.top_p, top_k=None)

    @cached_property
    def _pushes(self):
        shape = len(self._prompts) * len(self._steps), self._plain.config.hidden_size
        return 4 * np.random.default_rng(0).standard_normal(shape, dtype=np.float32)

    def _steer(self):
        nudges = [(self._layer, vector) for vector in self._pushes]
        return [run.tokens for run in self._adopted().resume(self._forks(False), nudges)]

    def _plain_steer(self):
        return self._generate(self._starts(self._forks(False)), self._pushes)

    def _read(self):
        found = []
        for prompt, run in zip(self._prompts, self._greedy, strict=True):
            others = [run.top_two[step].second for step in self._steps]
            read = swap_activations(
                self._model, prompt, run.tokens, self._steps, others, self._layer
            )
            found.append(np.stack([read["z"], read["y_branch"]], 1))
        return np.concatenate(found)

    @torch.inference_mode()
    def _plain_read(self):
        """Only z and the swapped token's residual, which one pass gives."""
        found, starts = [], self._starts(self._forks(swapped=True))

        def keep(_block, _inputs, output):
            found.append([output[:, -1].float().cpu()])

        with self._plain.model.layers[self._layer - 1].register_forward_hook(keep):
            for first in range(0, len(starts), self._sizes.batch):
                ids, mask = self._left_padded(starts[first : first + self._sizes.batch])
                out = self._plain.model(ids, mask, (mask.cumsum(1) - 1).clamp(0), use_cache=False)
                found[-1].insert(0, out.last_hidden_state[:, -2].float().cpu())
        return torch.cat([torch.stack(pair, 1) for pair in found]).numpy()

    def _left_padded(self, starts):
        rows = [self._prompts[index] + start for index, start in starts]
        width, device = max(map(len, rows)), self._plain.device
        ids = torch.tensor([[0] * (width - len(row)) + row for row in rows], device=device)
        lengths = torch.tensor([[len(row)] for row in rows], device=device)
        return ids, (torch.arange(width, device=device) >= width - lengths).long()

    def _generate(self, starts, pushes=None, **options):
        """Finish each start. Those of a similar length share a batch, so that few rows idle."""
        done, limit = [None] * len(starts), self._sizes.new_tokens
        order = sorted(range(len(starts)), key=lambda row: len(starts[row][1]))
        for first in range(0, len(order), self._sizes.batch):
            batch = order[first : first + self._sizes.batch]
            ids, mask = self._left_padded([starts[row] for row in batch])
            unused = [] if pushes is None else [torch.from_numpy(pushes[batch])]

            def push(_block, _inputs, output, unused=unused):
                if unused:
                    output[:, -1] += unused.pop().to(output)

            most = limit - len(starts[batch[0]][1])
            with self._plain.model.layers[self._layer - 1].register_forward_hook(push):
                out = self._plain.generate(
                    ids, attention_mask=mask, max_new_tokens=most, pad_token_id=0, **options
                )
            for row, tokens in zip(batch, out[:, ids.shape[1] :].tolist(), strict=True):
                done[row] = (starts[row][1] + tokens)[:limit]
        return done
