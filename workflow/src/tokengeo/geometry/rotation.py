"""The holonomy H = exp(-epsilon^2 F) as a plane rotation, at O(n) per point."""

from collections.abc import Iterator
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
# Float32 vectors are multiplied as they are, unless their directions span less squared volume
# than this, or the numbers are so small that they could underflow.
WELL_SPREAD, SAFE_IN_FLOAT32 = 0.05, 1e-20
# Points are taken a few at a time, so that each vector is fetched from memory once.
CACHED_VALUES = 2**16


@dataclass(frozen=True)
class Holonomy:
    """One rotation per point. Build it with `holonomy`."""

    blurriness: Float[np.ndarray, " point"]
    angle: Float[np.ndarray, " point"]
    degenerate: Bool[np.ndarray, " point"]
    _span: tuple[NDArray[Any], ...]  # z, v1, v2
    _coefficients: Float[np.ndarray, "point 3 3"]  # H - 1 = span^T coefficients span
    _delicate: Bool[np.ndarray, " point"]

    def displace(self, y: ArrayLike) -> Float[np.ndarray, "point n"]:
        """q = Hy - y, in float64, with no subtraction of near-equal numbers."""
        vectors = _checked("y", y, self._span[0].shape)
        q = np.empty(vectors.shape)
        for block in _blocks(vectors):
            kind = np.float64 if self._delicate[block].any() else None
            span = np.stack([edge[block] for edge in self._span], axis=1, dtype=kind)
            with np.errstate(all="ignore"):
                products = np.vecdot(span, vectors[block, None])
            if not np.isfinite(products).all():
                products = np.vecdot(span, _finite("y", vectors[block, None]), dtype=float)
            weights = (self._coefficients[block] @ products[..., None]).mT
            if np.abs(weights).max(axis=-1).min() > SAFE_IN_FLOAT32:
                weights = weights.astype(products.dtype)
            q[block] = (weights @ span)[:, 0]
        return q

    def displace_in_order(self, y: ArrayLike) -> Float[np.ndarray, " n"]:
        """H_t ... H_1 y - y for one vector, taking the points as a sequence in time."""
        start = _finite("y", _checked("y", y, self._span[0].shape[1:]))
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
    given = {"z": z, "v1": v1, "v2": v2, "log_charge_gradient": log_charge_gradient}
    arrays = {name: _checked(name, x, shape) for name, x in given.items() if x is not None}
    charges = _finite("charge", _checked("charge", charge, shape[:1]))
    products, delicate = _products(arrays)
    if not products[:, 0, 0].all():
        raise ValueError("z has a row of zeros, which has no direction.")
    with jax.enable_x64():
        found = _rotations(products, charges, float(epsilon))
        blurriness, angle, degenerate, coefficients = map(np.array, found)
    span = arrays["z"], arrays["v1"], arrays["v2"]
    return Holonomy(blurriness, angle, degenerate, span, coefficients, delicate)


def _checked(name: str, values: ArrayLike, shape: tuple[int, ...]) -> NDArray[Any]:
    array = np.asarray(values)
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}.")
    return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)


def _finite(name: str, array: NDArray[Any]) -> NDArray[Any]:
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds values that are not finite.")
    return array


def _blocks(vectors: NDArray[Any]) -> Iterator[slice]:
    size = max(1, CACHED_VALUES // max(1, vectors.shape[1]))
    return (slice(start, start + size) for start in range(0, len(vectors), size))


def _products(arrays: dict[str, NDArray[Any]]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """[point, (z, v1, v2), (z, v1, v2, g)] dot products, and which points needed float64."""
    vectors = list(arrays.values())
    pairs = [(i, j) for i in range(3) for j in range(i, len(vectors))]
    products = np.zeros((len(vectors[0]), 3, 4))
    with np.errstate(all="ignore"):
        for block in _blocks(vectors[0]):
            for i, j in pairs:
                products[block, i, j] = np.vecdot(vectors[i][block], vectors[j][block])
        squares = products[:, range(3), range(3)]
        gram = products[:, :, :3] + np.triu(products[:, :, :3], 1).mT
        sound = np.linalg.det(gram) / squares.prod(axis=1) > WELL_SPREAD
    delicate = ~(
        sound & np.isfinite(products).all(axis=(1, 2)) & (squares > SAFE_IN_FLOAT32).all(axis=1)
    )
    exact = [_finite(name, array[delicate]).astype(float) for name, array in arrays.items()]
    for i, j in pairs:
        products[delicate, i, j] = np.vecdot(exact[i], exact[j])
    return products, delicate


def _rotation(products: Array, charge: Array, epsilon: Array) -> tuple[Array, Array, Array, Array]:
    # Gram-Schmidt on dot products alone, so that no frame of length n is ever stored.
    length, norm1, norm2 = jnp.sqrt(products[0, 0]), products[1, 1], products[2, 2]
    a1, a2 = products[0, 1] / length, products[0, 2] / length
    flat = norm1 - a1**2 <= PARALLEL_SINE**2 * norm1
    b1 = jnp.sqrt(jnp.where(flat, 1, norm1 - a1**2))
    b2 = (products[1, 2] - a1 * a2) / b1
    flat |= norm2 - a2**2 - b2**2 <= PARALLEL_SINE**2 * norm2
    c2 = jnp.sqrt(jnp.where(flat, 1, norm2 - a2**2 - b2**2))

    # Each frame vector as a combination of z, v1 and v2.
    unit = jnp.eye(3)
    along_z = unit[0] / length
    along_u = (unit[1] - a1 * along_z) / b1
    along_v = (unit[2] - a2 * along_z - b2 * along_u) / c2
    frame = jnp.stack([along_z, along_u, along_v])

    slope = frame @ products[:, 3]
    charge = jnp.where(flat, 0, charge.astype(jnp.float64))
    field = curvature_function()(charge, a1, b1, a2, b2, c2, slope[1], slope[2])

    # Rodrigues' formula for H - 1; sinc keeps it exact as the angle goes to zero.
    generator = -(epsilon**2) * field
    angle = jnp.sqrt(jnp.sum(generator**2) / 2)
    change = jnp.sinc(angle / jnp.pi) * generator
    change += jnp.sinc(angle / (2 * jnp.pi)) ** 2 / 2 * generator @ generator
    return charge * b1 * c2, angle, charge == 0, frame.T @ change @ frame


_rotations = jax.jit(jax.vmap(_rotation, in_axes=(0, 0, None)))
