"""Derive the curvature (equation 6) from the connection (equation 3).

Everything happens in span(z, v1, v2), so three dimensions are enough. In the frame (z, u, v)
from Gram-Schmidt, v1 = (a1, b1, 0) and v2 = (a2, b2, c2).
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import sympy as sp

ARGUMENTS = sp.symbols("charge a1 b1 a2 b2 c2 g_u g_v", real=True)


def wedge(a: sp.Matrix, b: sp.Matrix) -> sp.Matrix:
    return b * a.T - a * b.T


def curvature() -> sp.Matrix:
    """F(u, v) at z, as a 3 x 3 matrix in `ARGUMENTS`."""
    charge, a1, b1, a2, b2, c2, g_u, g_v = ARGUMENTS
    along_u, along_v = sp.symbols("along_u along_v", real=True)
    v1, v2 = sp.Matrix([a1, b1, 0]), sp.Matrix([a2, b2, c2])
    u, v = sp.Matrix([0, 1, 0]), sp.Matrix([0, 0, 1])
    point = sp.Matrix([1, along_u, along_v])
    local_charge = charge * sp.exp(g_u * along_u + g_v * along_v)

    def connection(mu: sp.Matrix) -> sp.Matrix:
        return local_charge * (-mu.dot(v1) * wedge(point, v2) + mu.dot(v2) * wedge(point, v1))

    a_u, a_v = connection(u), connection(v)
    field = a_v.diff(along_u) - a_u.diff(along_v) - (a_v * a_u - a_u * a_v)
    return field.subs({along_u: 0, along_v: 0}).expand()


@cache
def curvature_function() -> Callable[..., Any]:
    """`curvature` as a JAX function of `ARGUMENTS`."""
    function: Callable[..., Any] = sp.lambdify(ARGUMENTS, curvature(), modules="jax", cse=True)
    return function
