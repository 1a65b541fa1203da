"""The posterior of the curve, by the forward-backward algorithm.

From the base's end to its start, each deviation is mixed into the curve with its own probability:
`mixed = (1 - weight) x + weight d`. That makes a Markov chain for each answer, whose links are the
deviations, and whose nodes include the curve at every step.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from tokengeo.forks.curves import prior
from tokengeo.forks.curves.base import Base, Start
from tokengeo.forks.curves.tally import Floats, Integers, Tally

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
    """Of the commonest answers and of all others together, with the likeliest rate of leaps."""
    order = np.argsort(-tally.totals[1:], kind="stable") + 1
    group = np.zeros(len(tally.answers), np.int64)
    group[order] = np.minimum(np.arange(1, len(group)), LEADING)
    chain = chain_of(base, tally, np.eye(group.max() + 1)[group])
    runs = {rate: _forward(chain, rate) for rate in prior.LEAP_RATES}
    # Every sample is counted by its own group and against the others, so about twice.
    repeats = min(len(chain.shares), 2)
    rate = max(runs, key=lambda rate: runs[rate][1] / repeats + np.log(prior.LEAP_RATES[rate]))
    return _backward(chain, rate, runs[rate][0]), rate


def posterior(chain: Chain, leap_rate: float) -> Posterior:
    return _backward(chain, leap_rate, _forward(chain, leap_rate)[0])


def chain_of(base: Base, tally: Tally, members: Floats) -> Chain:
    """`members` is `[answer, group]`."""
    grid = prior.grid_for(int(tally.totals.sum()))
    links, node_of_step = _links(base, least=0.5 / len(grid.points))

    def likelihood(counts: Floats) -> Floats:
        hits = (counts @ members)[:, None]
        log = special.xlogy(hits, grid.points) + special.xlog1py(counts.sum() - hits, -grid.points)
        # The floor leaves a way through for samples that the base's probabilities rule out.
        return np.exp((log - log.max(axis=1, keepdims=True)).clip(-200))  # type: ignore[no-any-return]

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
    return Chain(grid, links, node_of_step, at_nodes, at_links, shares)


def _links(base: Base, least: float) -> tuple[list[Link], Integers]:
    """Unlisted probability is gathered over steps until it comes to `least`."""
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
    """Links without samples share their matrices with those within a tenth of their weight."""
    return float(1.2 ** round(np.log(max(weight, 1e-4)) / np.log(1.2)))


def _forward(chain: Chain, leap_rate: float) -> tuple[Floats, float]:
    """Each node given the samples up to it, and the log of the evidence."""
    grid, groups = chain.grid, len(chain.shares)
    weights = prior.kernel_weights(chain.shares, leap_rate)
    kernel = np.tensordot(weights, grid.kernels, 1)
    filtered = np.zeros((len(chain.links) + 1, groups, len(grid.points)))
    filtered[0, 0, -1] = filtered[0, 1:, 0] = 1
    evidence = 0.0
    for index, (weight, _) in enumerate(chain.links):
        if index in chain.at_links:
            joint = kernel * filtered[index, :, :, None] * chain.at_links[index][:, None]
            mixed = joint.reshape(groups, -1) @ prior.mixing(grid, weight)
        else:
            by_kernel = weights[:, :, None] * filtered[index, :, None]
            mixed = by_kernel.reshape(groups, -1) @ prior.transitions(grid, _rounded(weight))[0]
        if index + 1 in chain.at_nodes:
            mixed *= chain.at_nodes[index + 1]
        if index in chain.at_links or index + 1 in chain.at_nodes:
            total = mixed.sum(axis=1, keepdims=True)
            evidence += np.log(total).sum()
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
            reached = (prior.mixing(grid, weight) @ later.T).T.reshape(kernel.shape)
            by_power = (kernel * reached) @ (chain.at_links[index][:, :, None] * powers)
            by_power = by_power.transpose(0, 2, 1)
        else:
            by_kernel = later @ prior.transitions(grid, _rounded(weight)).reshape(-1, size).T
            by_power = (weights[:, None, None] @ by_kernel.reshape(groups, 3, 3, size))[:, :, 0]
        later = by_power[:, 0] / by_power[:, 0].max(axis=1, keepdims=True)
        moments[index] = (by_power * filtered[index, :, None]) @ powers
        density[index] *= later
    density /= density.sum(axis=2, keepdims=True)
    moments /= moments[:, :, :1, :1].copy()
    x, xx = density @ grid.points, density @ grid.points**2
    return Posterior(
        chain, density, x, xx, moments[..., 1, 0], moments[..., 2, 0], moments[..., 1, 1]
    )
