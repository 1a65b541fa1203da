"""Base completions: greedy ones with their swaps, sampled ones, or the user's own."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from tokengeo.forks.curves.continuing import Drawing, Wanted
from tokengeo.forks.search import Searched, SwapRule, groups, search
from tokengeo.models.backends.protocol import Backend, Completion, Draw, Fork, Problem, TopTwo
from tokengeo.progress import progress_bar
from tokengeo.randomness import Stream

if TYPE_CHECKING:
    from tokengeo.forks.prompting import Prompting


def base_completions(
    backend: Backend,
    prompting: "Prompting",
    problems: Mapping[int, Problem],
    given: Mapping[int, list[int]],
    otherwise: SwapRule | Drawing,
) -> Iterator[Searched]:
    """A flip is a change of the greedy answer, so only greedy completions have swaps."""
    if given:
        return _given_bases(backend, problems, given)
    if isinstance(otherwise, Drawing):
        return _sampled_bases(backend, problems, otherwise, prompting.limits.max_new_tokens)
    return search(backend, problems, otherwise, prompting.tokenizer.piece)


def _sampled_bases(
    backend: Backend, problems: Mapping[int, Problem], drawing: Drawing, max_new_tokens: int
) -> Iterator[Searched]:
    """Sample one completion of each problem. Its number seeds it."""

    def complete(group: Mapping[int, Problem]) -> list[Completion]:
        backend.adopt(list(group.values()), [[] for _ in group])
        seeds = [drawing.seed_of(Wanted(n, 0, None, 0), Stream.SAMPLED_BASES) for n in group]
        draws = [Draw(index, 0, None, seed) for index, seed in enumerate(seeds)]
        bases = backend.sample(draws, drawing.decoding, bar.update)
        backend.adopt(list(group.values()), [base.tokens for base in bases])
        return bases

    with progress_bar("tokens sampled, of at most", len(problems) * max_new_tokens) as bar:
        yield from _scored(backend, problems, complete)


def _given_bases(
    backend: Backend, problems: Mapping[int, Problem], given: Mapping[int, list[int]]
) -> Iterator[Searched]:
    """Force the answer of each given completion, which ends in a stop token."""

    def complete(group: Mapping[int, Problem]) -> list[Completion]:
        texts = [given[number] for number in group]
        backend.adopt(list(group.values()), texts)
        return backend.resume([Fork(i, len(text) - 1, text[-1]) for i, text in enumerate(texts)])

    return _scored(backend, problems, complete)


def _scored(
    backend: Backend,
    problems: Mapping[int, Problem],
    complete: Callable[[Mapping[int, Problem]], list[Completion]],
) -> Iterator[Searched]:
    """Each step gets the base's own token, and the likeliest other, as its top two."""
    for group in groups(backend, problems):
        bases = complete(group)
        for number, base, scored in zip(group, bases, backend.score(2), strict=True):
            for token, step in zip(base.tokens, scored, strict=True):
                other = next(each for each in step.likeliest if each.token != token)
                base.top_two.append(TopTwo(token, other.token, step.taken, other.probability))
            yield Searched(number, base, [])
