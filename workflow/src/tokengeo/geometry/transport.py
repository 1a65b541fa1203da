"""Numerical parallel transport (equation 5), along a path or round the paper's loops."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from jaxtyping import Float
from scipy.integrate import solve_ivp

Vector = Float[np.ndarray, " n"]


@dataclass(frozen=True)
class Connection:
    """Equation 3 for one token pair. `charge` gives 4 p1 p2 at a point near unit z.

    It holds only while v1 and v2 stay the top two tokens. Every method returns the change in y.
    """

    v1: Vector
    v2: Vector
    charge: Callable[[Vector], float]

    def along(self, path: Float[np.ndarray, "corner n"], y: Vector) -> Vector:
        """Transport y along the straight legs between the corners of `path`."""
        shift = np.zeros(len(y))
        for start, end in pairwise(np.asarray(path, np.float64)):
            shift = shift + self._leg(start, end - start, y + shift)
        return shift

    def square(self, z: Vector, y: Vector, epsilon: float) -> Vector:
        """Transport y round one square with a corner at unit z (figure 4a)."""
        return self._leaves(z, y, epsilon, 1)

    def clover(self, z: Vector, y: Vector, epsilon: float) -> Vector:
        """The mean over the four squares that meet at unit z (figure 4b)."""
        return self._leaves(z, y, epsilon, 4)

    def _leaves(self, z: Vector, y: Vector, epsilon: float, count: int) -> Vector:
        frame, triangle = np.linalg.qr(np.column_stack([z, self.v1, self.v2]).astype(np.float64))
        centre, first, second = (frame * np.sign(np.diag(triangle))).T
        total: Vector = np.zeros(len(y))
        for _ in range(count):
            corners = np.array([0 * first, first, first + second, second, 0 * first])
            total += self.along(centre + epsilon * corners, y)
            first, second = second, -first
        total /= count
        return total

    def _leg(self, start: Vector, step: Vector, y: Vector) -> Vector:
        # A = charge * point ^ partner, and (a ^ b) y = b (a . y) - a (b . y).
        partner = (step @ self.v2) * self.v1 - (step @ self.v1) * self.v2

        def rate(time: float, shift: Vector) -> Vector:
            point, moved = start + time * step, y + shift
            change: Vector = point * (partner @ moved) - partner * (point @ moved)
            change *= self.charge(point)
            return change

        floor = 1e-16 * np.linalg.norm(y) + np.finfo(float).tiny
        solution = solve_ivp(rate, (0, 1), np.zeros(len(y)), "DOP853", rtol=1e-12, atol=floor)
        if not solution.success:
            raise ValueError(f"Transport failed: {solution.message}")
        end: Vector = solution.y[:, -1]
        return end
