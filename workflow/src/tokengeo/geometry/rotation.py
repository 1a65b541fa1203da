"""The holonomy H = exp(-epsilon^2 F) as a plane rotation, at O(n) per point."""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float
from numpy.typing import ArrayLike, NDArray

from tokengeo.geometry.derivation import curvature_function

# Below this sine of an angle, float32 inputs no longer define the plane (u, v).
PARALLEL_SINE = 1e-6


@dataclass(frozen=True)
class Holonomy:
    """One rotation per point. Build it with `holonomy`."""

    blurriness: Float[np.ndarray, " point"]
    angle: Float[np.ndarray, " point"]
    degenerate: Bool[np.ndarray, " point"]
    _span: tuple[NDArray[Any], ...]  # z, v1, v2
    _coefficients: Float[np.ndarray, "point 3 3"]  # H - 1 = span^T coefficients span

    def displace(self, y: ArrayLike) -> Float[np.ndarray, "point n"]:
        """q = Hy - y, in float64, with no subtraction of near-equal numbers."""
        vectors = _checked("y", y, self._span[0].shape)
        with jax.enable_x64():
            return np.array(_displace(self._coefficients, *self._span, vectors))

    def displace_in_order(self, y: ArrayLike) -> Float[np.ndarray, " n"]:
        """H_t ... H_1 y - y for one vector, taking the points as a sequence in time."""
        start = _checked("y", y, self._span[0].shape[1:])
        shift = np.zeros(len(start))
        for coefficients, *vectors in zip(self._coefficients, *self._span, strict=True):
            span = np.array(vectors, np.float64)
            shift += span.T @ (coefficients @ (span @ (start + shift)))
        return shift


def holonomy(
    z: ArrayLike,
    v1: ArrayLike,
    v2: ArrayLike,
    charge: ArrayLike,
    log_charge_gradient: ArrayLike | None = None,
    epsilon: float = 1e-3,
) -> Holonomy:
    """The holonomy of a clover of side `epsilon` round each z.

    Arrays are [point, n] and `charge` (4 p1 p2) is [point]. z may have any length.
    `log_charge_gradient` is taken with respect to unit z; None freezes the charge.
    Where z, v1 and v2 do not span three dimensions, or the charge is zero, H is the identity
    and the point is marked `degenerate`.
    """
    shape = np.shape(z)
    if len(shape) != 2:
        raise ValueError(f"z must be [point, n], not of shape {shape}.")
    span = (_checked("z", z, shape), _checked("v1", v1, shape), _checked("v2", v2, shape))
    if not span[0].any(axis=1).all():
        raise ValueError("z has a row of zeros, which has no direction.")
    charges = _checked("charge", charge, shape[:1])
    gradient = log_charge_gradient
    if gradient is not None:
        gradient = _checked("log_charge_gradient", gradient, shape)
    with jax.enable_x64():
        found = _rotations(*span, charges, gradient, float(epsilon))
        blurriness, angle, degenerate, coefficients = map(np.array, found)
    return Holonomy(blurriness, angle, degenerate, span, coefficients)


def _checked(name: str, values: ArrayLike, shape: tuple[int, ...]) -> NDArray[Any]:
    array = np.asarray(values)
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}.")
    if array.dtype != np.float32:
        array = array.astype(np.float64, copy=False)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds values that are not finite.")
    return array


def _dot(a: Array, b: Array) -> Array:
    return jnp.sum(a.astype(jnp.float64) * b.astype(jnp.float64))


def _rotation(
    z: Array, v1: Array, v2: Array, charge: Array, gradient: Array | None, epsilon: Array
) -> tuple[Array, Array, Array, Array]:
    # Gram-Schmidt on dot products alone, so that no frame of length n is ever stored.
    length, norm1, norm2 = jnp.sqrt(_dot(z, z)), _dot(v1, v1), _dot(v2, v2)
    a1, a2 = _dot(z, v1) / length, _dot(z, v2) / length
    flat = norm1 - a1**2 <= PARALLEL_SINE**2 * norm1
    b1 = jnp.sqrt(jnp.where(flat, 1, norm1 - a1**2))
    b2 = (_dot(v1, v2) - a1 * a2) / b1
    flat |= norm2 - a2**2 - b2**2 <= PARALLEL_SINE**2 * norm2
    c2 = jnp.sqrt(jnp.where(flat, 1, norm2 - a2**2 - b2**2))

    # Each frame vector as a combination of z, v1 and v2.
    unit = jnp.eye(3)
    along_z = unit[0] / length
    along_u = (unit[1] - a1 * along_z) / b1
    along_v = (unit[2] - a2 * along_z - b2 * along_u) / c2
    frame = jnp.stack([along_z, along_u, along_v])

    slope = jnp.zeros(3)
    if gradient is not None:
        slope = frame @ jnp.stack([_dot(gradient, vector) for vector in (z, v1, v2)])
    charge = jnp.where(flat, 0, charge.astype(jnp.float64))
    field = curvature_function()(charge, a1, b1, a2, b2, c2, slope[1], slope[2])

    # Rodrigues' formula for H - 1; sinc keeps it exact as the angle goes to zero.
    generator = -(epsilon**2) * field
    angle = jnp.sqrt(jnp.sum(generator**2) / 2)
    change = jnp.sinc(angle / jnp.pi) * generator
    change += jnp.sinc(angle / (2 * jnp.pi)) ** 2 / 2 * generator @ generator
    return charge * b1 * c2, angle, charge == 0, frame.T @ change @ frame


_rotations = jax.jit(jax.vmap(_rotation, in_axes=(0, 0, 0, 0, 0, None)))


@jax.jit
@jax.vmap
def _displace(coefficients: Array, z: Array, v1: Array, v2: Array, y: Array) -> Array:
    weights = coefficients @ jnp.stack([_dot(vector, y) for vector in (z, v1, v2)])
    return weights[0] * z + weights[1] * v1 + weights[2] * v2
