"""How the uncertainties of the curve and of the deviations go together, summed over answers."""

from dataclasses import dataclass

import numpy as np

from tokengeo.forks.curves.base import Start
from tokengeo.forks.curves.posterior import Posterior
from tokengeo.forks.curves.tally import Flags, Floats, Integers

_TINY = 1e-9


@dataclass(frozen=True)
class Covariance:
    """A Gaussian Markov chain with the posterior's moments. Its items are nodes, then links.

    An item reaches the chain at one node on the side of the base's end, and at one on the side of
    its start. For a node, both are itself.
    """

    item_of: dict[Start, int]
    answers: Flags  # by group, as in the chain
    mean: Floats  # [item, group]
    variance: Floats
    noise: Floats  # the variance of one sample around the item
    _order: Floats
    _loading: Floats  # [end's side | start's side, item]: covariance with that node, standardised
    _decay: Floats  # the same way: minus the log of that node's correlation with node 0

    def between(self, first: Integers | int, second: Integers) -> Floats:
        """The indices broadcast."""
        ahead = self._order[first] < self._order[second]
        late, early = np.where(ahead, first, second), np.where(ahead, second, first)
        correlation = np.exp(-abs(self._decay[0, early] - self._decay[1, late]))
        apart = self._loading[1, late] * self._loading[0, early] * correlation
        return np.where(first == second, self.variance[first], apart)


def covariance(posterior: Posterior) -> Covariance:
    chain, x, d = posterior.chain, posterior.x, posterior.d
    weight = np.array([link.weight for link in chain.links])
    of_x = (posterior.xx - x**2).sum(axis=1).clip(_TINY)
    of_d = (posterior.dd - d**2).sum(axis=1).clip(_TINY)
    shared = (posterior.xd - x[:-1] * d).sum(axis=1)
    x_with_mixed = (1 - weight) * of_x[:-1] + weight * shared
    d_with_mixed = (1 - weight) * shared + weight * of_d
    of_mixed = ((1 - weight) * x_with_mixed + weight * d_with_mixed).clip(_TINY)
    correlation = (x_with_mixed / np.sqrt(of_x[:-1] * of_mixed)).clip(1e-6, 1)
    decay = np.concatenate([[0], -np.log(correlation).cumsum()])
    nodes = len(x)
    item_of = {Start(step): int(node) for step, node in enumerate(chain.node_of_step)}
    item_of |= {start: nodes + i for i, (_, start) in enumerate(chain.links) if start is not None}
    return Covariance(
        item_of,
        chain.answers,
        np.concatenate([x, d]),
        np.concatenate([of_x, of_d]),
        np.concatenate([x - posterior.xx, d - posterior.dd]).sum(axis=1).clip(1e-4),
        np.concatenate([np.arange(nodes), np.arange(nodes - 1) + 0.5]),
        np.block(
            [
                [np.sqrt(of_x), shared / np.sqrt(of_x[:-1])],
                [np.sqrt(of_x), d_with_mixed / np.sqrt(of_mixed)],
            ]
        ),
        np.block([[decay, decay[:-1]], [decay, decay[1:]]]),
    )
