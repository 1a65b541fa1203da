"""Run a miniature of the model through the code that its jobs use, and compare the results."""

import math
import random
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from tokengeo.config.runtime import Runtime
from tokengeo.doctor.records import Diagnosis, Setup, reason
from tokengeo.doctor.reference import Gap, Generated, Reference
from tokengeo.errors import UserError
from tokengeo.models.activations import swap_activations
from tokengeo.models.backends import transformers_backend, vllm_backend
from tokengeo.models.backends.protocol import Backend, Decoding, Draw, Fork, Limits, Problem
from tokengeo.models.language_model import job_model

# Several of vLLM's cache blocks long, so that a branch reads from its prefix cache.
PROMPT_LENGTHS = (41, 70, 75)
TOKENS = range(10, 200)  # every miniature has these
LIMITS = Limits(max_new_tokens=16, stop_tokens=frozenset())
BRANCHED_STEPS = [0, 3, 7]
SWAPPED_STEPS = [0, 1, 3, 5, 7]  # for activations
CONTEXT = 128
MINIATURE_KEY_HEADS = 8  # vLLM can split it only over a divisor of this
# It goes through the whole sampler, and yet leaves only the likeliest token.
NARROWEST = Decoding(temperature=0.7, top_p=0.5, top_k=2)
LISTED = 3
REMEDIES = {
    "vLLM": "Try `enforce_eager: true` in vllm.engine, one GPU, or `backend: transformers`.",
    "transformers": "Try another node, one GPU, or `dtype: float32`.",
}


class Trial:
    """The same seeded prompts for each backend."""

    def __init__(self, miniature: Path, setup: Setup) -> None:
        self._folder, self._setup = miniature, setup
        self._reference = Reference(miniature, setup.dtype)
        rng = random.Random(0)
        self._prompts = [rng.choices(TOKENS, k=length) for length in PROMPT_LENGTHS]

    def diagnoses(self, backend: str) -> Iterator[Diagnosis]:
        """All that a `Backend` does, and on transformers the activations too."""
        try:
            yield from self._generate(backend)
            if backend == "transformers":
                yield self._judge(backend, "activations", self._activation_gap())
        except Exception as error:  # whatever stops a miniature would stop the model
            if not isinstance(error, UserError):
                traceback.print_exc()
            text = f"The miniature does not run ({reason(error)}). {REMEDIES[backend]}"
            yield Diagnosis("FAILED", f"{backend} trial", text)

    def _open(self, backend: str) -> AbstractContextManager[Backend]:
        setup = self._setup
        runtime = Runtime(
            device=setup.device,
            gpus=math.gcd(max(1, setup.gpus), MINIATURE_KEY_HEADS),
            vllm_python=setup.vllm_python or "",
            vllm=setup.vllm,  # given a size for its cache, vLLM would skip measuring its memory
            batch_size=4,  # fewer than the branches, so that the batch is refilled
            cache_gb=setup.cache_gb,
        )
        arguments = (self._folder, setup.dtype, LIMITS, CONTEXT, runtime)
        if backend == "transformers":
            return transformers_backend.open_backend(*arguments)
        return vllm_backend.open_backend(*arguments)

    def _generate(self, backend: str) -> Iterator[Diagnosis]:
        answers = {"one": [TOKENS[0], TOKENS[1]], "other": [TOKENS[0], TOKENS[2]]}
        problems = [Problem(prompt, answers) for prompt in self._prompts]
        given = self._prompts[1][: LIMITS.max_new_tokens]
        draws = [Draw(0, step, None, seed=step) for step in BRANCHED_STEPS]
        with self._open(backend) as engine:
            greedy = engine.greedy(problems)
            forks = [
                Fork(index, step, completion.top_two[step].second)
                for index, completion in enumerate(greedy)
                for step in BRANCHED_STEPS
            ]
            branches = engine.resume(forks)
            engine.adopt(problems[:1], [given])
            (scores,) = engine.score(LISTED)
            samples = engine.sample(draws, NARROWEST, lambda tokens: None)
        runs = {
            "generation": list(map(Generated, self._prompts, greedy)),
            "branches": [
                Generated(self._prompts[fork.problem], branch, given=fork.step + 1)
                for fork, branch in zip(forks, branches, strict=True)
            ],
            "samples": [
                Generated(self._prompts[0], sample, given=draw.step)
                for draw, sample in zip(draws, samples, strict=True)
            ],
        }
        for what, generated in runs.items():
            yield self._judge(backend, what, self._reference.generation_gap(generated))
        gap = self._reference.score_gap(self._prompts[0], given, scores)
        yield self._judge(backend, "scores", gap)

    def _activation_gap(self) -> Gap:
        """The worst of z and the two residuals, for swaps in a made-up completion."""
        prompt, greedy = self._prompts[0], self._prompts[1][: LIMITS.max_new_tokens]
        runners_up = self._prompts[2][: len(SWAPPED_STEPS)]
        model = job_model(self._folder, self._setup.dtype, self._setup.device)
        layer = len(model.blocks) - 1
        found = swap_activations(model, prompt, greedy, SWAPPED_STEPS, runners_up, layer)

        before = [prompt + greedy[:step] for step in SWAPPED_STEPS]
        kept = [prompt + greedy[: step + 1] for step in SWAPPED_STEPS]
        swapped = [[*tokens, token] for tokens, token in zip(before, runners_up, strict=True)]
        gaps = [
            self._reference.activation_gap(found["z"], before, None),
            self._reference.activation_gap(found["y_greedy"], kept, layer),
            self._reference.activation_gap(found["y_branch"], swapped, layer),
        ]
        return max(
            gaps, key=lambda gap: (not gap.is_rounding, not gap.is_telling, gap.error / gap.allowed)
        )

    def _judge(self, backend: str, what: str, gap: Gap) -> Diagnosis:
        text = (
            f"{gap.error:.2%} from plain transformers on the CPU, where {self._setup.dtype} "
            f"allows {gap.allowed:.2%}"
        )
        if not gap.is_rounding:
            return Diagnosis("FAILED", f"{backend} {what}", f"{text}. {REMEDIES[backend]}")
        if not gap.is_telling:
            remedy = "So much would hide a fault. To check this machine, try `dtype: float32`."
            return Diagnosis("warning", f"{backend} {what}", f"{text}. {remedy}")
        return Diagnosis("ok", f"{backend} {what}", text)
