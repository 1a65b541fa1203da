"""Check the forks that `tokengeo forks` finds against fresh samples, drawn by plain `generate`.

Usage: python benchmarks/confirm_fork.py MODEL QUESTION [--max-new-tokens N] [--steps N ...]
"""

import argparse
from collections import Counter

import numpy as np
import torch

from tokengeo.cli.forks import LEAST_TOKENS, MAX_NEW_TOKENS
from tokengeo.forks.comparison import Grader
from tokengeo.models.backends.protocol import Fork
from tokengeo.models.chat import Chat
from tokengeo.models.language_model import load_pretrained
from tokengeo.notebook import unload_model
from tokengeo.notebook.arguments import MODEL, config_of
from tokengeo.notebook.curves import only_curve
from tokengeo.notebook.forking import find_forks
from tokengeo.notebook.model_process import Asked, HeldModel

SAMPLES, SHUFFLES = 200, 9999


def distance(first: list[str | None], second: list[str | None]) -> float:
    """The total variation distance of two samples of one size."""
    return (Counter(first) - Counter(second)).total() / len(first)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("question")
    parser.add_argument("--max-new-tokens", type=int, default=MAX_NEW_TOKENS)
    parser.add_argument("--steps", type=int, nargs="+", help="only the forks at these")
    given = parser.parse_args()
    limit = given.max_new_tokens
    config = config_of(given.model, {}, questions={"max_new_tokens": limit})
    found = find_forks(
        config, given.question, "number", None, None, with_swaps=False, least_tokens=LEAST_TOKENS
    )
    unload_model()

    held = HeldModel(given.model, None, "float32", "cpu")
    prompting = held.prompting(Asked(Chat.of(config.models[MODEL]), found.task.asking, limit))
    (problem,) = prompting.problems(found.questions).values()
    (question,) = found.task.problems(found.questions).values()
    grader, stops = Grader(found.task, question, True), prompting.limits.stop_tokens
    plain, base = load_pretrained(held.fetched.folder, "float32", "cpu"), found.searched[0].greedy
    torch.manual_seed(1)

    def answers(start: list[int]) -> list[str | None]:
        texts = [start] * SAMPLES
        if start[-1] not in stops:
            drawn = plain.generate(
                torch.tensor([problem.prompt + start]),
                do_sample=True,
                top_k=0,
                max_new_tokens=limit - len(start),
                num_return_sequences=SAMPLES,
                eos_token_id=sorted(stops),
                pad_token_id=min(stops),
            )[:, len(problem.prompt) :].tolist()
            ends = [next((n for n, t in enumerate(row, 1) if t in stops), limit) for row in drawn]
            texts = [row[:end] for row, end in zip(drawn, ends, strict=True)]
        # Only the forcing of answers is ours.
        with held.backend(prompting.limits) as backend:
            backend.adopt([problem] * SAMPLES, texts)
            ended = backend.resume([Fork(n, len(t) - 1, t[-1]) for n, t in enumerate(texts)])
        read = (grader.answer(prompting.decode(e.tokens), e.finish, e.forced) for e in ended)
        return list(map(grader.either, read))

    rng = np.random.default_rng(0)
    for fork in only_curve(found).forks.to_dict("records"):
        if given.steps and fork["step"] not in given.steps:
            continue
        before = base["tokens"][: fork["step"]]
        taken, other = (answers([*before, t]) for t in (base["tokens"][len(before)], fork["token"]))
        observed, both = distance(taken, other), np.array(taken + other, object)
        shuffled = [
            distance(*map(list, np.split(rng.permutation(both), 2))) for _ in range(SHUFFLES)
        ]
        p = (1 + sum(each >= observed for each in shuffled)) / (1 + SHUFFLES)
        print(
            f"step {fork['step']}, {fork['taken']!r} or {fork['alternative']!r}: size "
            f"{fork['size']:.2f}; fresh samples {observed:.2f}, by chance {np.mean(shuffled):.2f}, "
            f"p {p:.4f}; {Counter(taken).most_common(2)} against {Counter(other).most_common(2)}"
        )


if __name__ == "__main__":
    main()
