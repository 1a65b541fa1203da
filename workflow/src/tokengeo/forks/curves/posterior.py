"""The posterior of the curve, by the forward-backward algorithm.

From the base's end to its start, each deviation is mixed into the curve with its own probability:
`mixed = (1 - weight) x + weight d`. That makes a Markov chain for each answer, whose links are the
deviations, and whose nodes include the curve at every step.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from tokengeo.forks.curves import prior
from tokengeo.forks.curves.base import Base, Start
from tokengeo.forks.curves.tally import Flags, Floats, Integers, Tally

LEADING = 4  # answers that are followed apart where a summary will do


class Link(NamedTuple):
    """Link `i` leads from node `i` to node `i + 1`. Node 0 is the base's end."""

    weight: float
    start: Start | None  # None for tokens that are not listed


@dataclass(frozen=True)
class Chain:
    """The links of a base, and the counts of some groups of answers along them."""

    grid: prior.Grid
    links: list[Link]
    node_of_step: Integers  # with a last entry for the end
    at_nodes: dict[int, Floats]  # likelihoods, [group, grid]
    at_links: dict[int, Floats]
    shares: Floats  # each group's, of all samples; the first has the base's answer
    answers: Flags  # whether a group holds any answer but None
    last_tokens: int  # the length of the step that link 0 belongs to, if that is the last; or 1

    def kernel(self, usual: Floats, link: int) -> Floats:
        if link or self.last_tokens <= 1:
            return usual
        return prior.last_kernel(self.grid, usual, self.shares, self.last_tokens)


@dataclass(frozen=True)
class Posterior:
    """`x` is the probability of a group of answers at a node, and `d` that after a deviation."""

    chain: Chain
    density: Floats  # [node, group, grid]
    x: Floats  # means, [node, group]
    xx: Floats
    d: Floats  # [link, group]
    dd: Floats
    xd: Floats  # with the node from which the link leads


def leading_posterior(base: Base, tally: Tally) -> tuple[Posterior, float]:
    """Of None, the commonest answers and all others together; and the rate of leaps they show."""
    rank = np.where(np.arange(len(tally.answers)) == tally.no_answer, np.inf, tally.totals)
    order = np.argsort(-rank[1:], kind="stable") + 1
    group = np.zeros(len(tally.answers), np.int64)
    group[order] = np.minimum(np.arange(1, len(group)), LEADING)
    chain = chain_of(base, tally, np.eye(group.max() + 1)[group])
    rates, weights = np.array(list(prior.LEAP_RATES.items())).T
    filtered, evidence = _forward(chain, rates)
    # Every sample is counted by its own group and against the others, so about twice.
    best = np.argmax(evidence / min(len(chain.shares), 2) + np.log(weights))
    return _backward(chain, rates[best], filtered[:, best]), rates[best]


def posterior(chain: Chain, leap_rate: float) -> Posterior:
    return _backward(chain, leap_rate, _forward(chain, np.array([leap_rate]))[0][:, 0])


def chain_of(base: Base, tally: Tally, members: Floats) -> Chain:
    """`members` is `[answer, group]`."""
    grid = prior.grid_for(int(tally.totals.sum()))
    links, node_of_step = _links(base, len(grid.points))

    def likelihood(counts: Floats) -> Floats:
        hits = (counts @ members)[:, None]
        log = special.xlogy(hits, grid.points) + special.xlog1py(counts.sum() - hits, -grid.points)
        # The floor leaves a way through for samples that the base's probabilities rule out.
        return np.exp((log - log.max(axis=1, keepdims=True)).clip(-100))  # type: ignore[no-any-return]

    by_node: dict[int, Floats] = {}
    for start in tally.drawn:
        if start.token is None:
            node = int(node_of_step[start.step])
            by_node[node] = by_node.get(node, 0) + tally.counts(start)
    at_links = {
        index: likelihood(tally.counts(start))
        for index, (_, start) in enumerate(links)
        if start is not None and start in tally.drawn
    }
    at_nodes = {node: likelihood(counts) for node, counts in by_node.items()}
    shares = tally.totals @ members / max(tally.totals.sum(), 1)
    answers = np.array([answer is not None for answer in tally.answers]) @ members > 0
    last_tokens = base.length - base.steps[-1].place if links and node_of_step[-2] else 1
    if last_tokens > 1:  # it has a kernel of its own, as a link with samples may
        at_links.setdefault(0, np.ones((len(shares), len(grid.points))))
    return Chain(grid, links, node_of_step, at_nodes, at_links, shares, answers, last_tokens)


def _links(base: Base, resolution: int) -> tuple[list[Link], Integers]:
    """Unlisted probability is gathered over steps into as many links as the samples can resolve."""
    unlisted = sum(
        1 - taken - sum(one.probability for one in rest) for _, taken, rest in base.steps
    )
    least = min(max(1.5, unlisted / 20) / resolution, 0.25)
    links: list[Link] = []
    nodes = [0]
    gathered = 0.0
    for index in reversed(range(len(base.steps))):
        _, mass, alternatives = base.steps[index]
        for token, probability in sorted(alternatives, key=lambda one: one.probability):
            mass += probability
            links.append(Link(probability / mass if mass else 0.0, Start(index, token)))
        gathered = 1 - (1 - gathered) * min(mass, 1)
        if gathered >= least or (index == 0 and gathered > 0):
            links.append(Link(gathered, None))
            gathered = 0.0
        nodes.append(len(links))
    return links, np.array(nodes[::-1])


def _rounded(weight: float) -> float:
    """Links without samples share matrices. Rounding down would rule out possible curves."""
    return min(float(1.2 ** math.ceil(math.log(max(weight, 1e-4), 1.2))), 1.0)


def _forward(chain: Chain, leap_rates: Floats) -> tuple[Floats, Floats]:
    """`[node, rate, group, grid]`, given the samples up to each node; and each rate's evidence."""
    grid = chain.grid
    weights = np.stack([prior.kernel_weights(chain.shares, rate) for rate in leap_rates])
    kernel = np.tensordot(weights, grid.kernels, 1)
    filtered = np.zeros((len(chain.links) + 1, *kernel.shape[:3]))
    filtered[0, :, 0, -1] = filtered[0, :, 1:, 0] = 1
    rows = len(leap_rates) * len(chain.shares)
    evidence = np.zeros(len(leap_rates))
    for index, (weight, _) in enumerate(chain.links):
        if index in chain.at_links:
            joint = chain.kernel(kernel, index) * filtered[index, ..., None]
            joint *= chain.at_links[index][:, None]
            mixed = (prior.mixing(grid, weight).gather @ joint.reshape(rows, -1).T).T
        else:
            by_kernel = weights[..., None] * filtered[index, :, :, None]
            mixed = by_kernel.reshape(rows, -1) @ prior.transitions(grid, _rounded(weight))[0]
        mixed = mixed.reshape(filtered.shape[1:])
        if index + 1 in chain.at_nodes:
            mixed *= chain.at_nodes[index + 1]
        if index in chain.at_links or index + 1 in chain.at_nodes:
            total = mixed.sum(axis=2, keepdims=True)
            evidence += np.log(total).sum(axis=(1, 2))
            mixed /= total
        filtered[index + 1] = mixed
    return filtered, evidence


def _backward(chain: Chain, leap_rate: float, filtered: Floats) -> Posterior:
    grid, (nodes, groups, size) = chain.grid, filtered.shape
    weights = prior.kernel_weights(chain.shares, leap_rate)
    kernel = np.tensordot(weights, grid.kernels, 1)
    powers = grid.points[:, None] ** np.arange(3)
    density = filtered.copy()
    moments = np.zeros((nodes - 1, groups, 3, 3))  # of powers of d, and of x
    later = np.ones((groups, size))
    for index in reversed(range(nodes - 1)):
        weight = chain.links[index].weight
        if index + 1 in chain.at_nodes:
            later = later * chain.at_nodes[index + 1]
        if index in chain.at_links:
            reached = (prior.mixing(grid, weight).spread @ later.T).T.reshape(kernel.shape)
            likelihood = chain.at_links[index][:, :, None] * powers
            by_power = ((chain.kernel(kernel, index) * reached) @ likelihood).transpose(0, 2, 1)
        else:
            by_kernel = later @ prior.transitions(grid, _rounded(weight)).reshape(-1, size).T
            by_power = (weights[:, None, None] @ by_kernel.reshape(groups, 3, -1, size))[:, :, 0]
        later = by_power[:, 0] / by_power[:, 0].max(axis=1, keepdims=True)
        moments[index] = (by_power * filtered[index, :, None]) @ powers
        density[index] *= later
    density /= density.sum(axis=2, keepdims=True)
    moments /= moments[:, :, :1, :1].copy()
    x, xx = density @ grid.points, density @ grid.points**2
    return Posterior(
        chain, density, x, xx, moments[..., 1, 0], moments[..., 2, 0], moments[..., 1, 1]
    )
