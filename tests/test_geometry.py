import json

import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm

from tokengeo.geometry import Connection, holonomy
from tokengeo.geometry.coupling import couplings
from tokengeo.geometry.derivation import ARGUMENTS, curvature, wedge

N = 6
seeds = st.integers(0, 2**32)


class Case:
    """One random problem, with an oracle that multiplies dense matrices as equation 4 says."""

    def __init__(self, seed, varying=True):
        self.z, self.v1, self.v2, self.y, self.g = np.random.default_rng(seed).normal(size=(5, N))
        self.g *= varying
        self.unit = self.z / np.linalg.norm(self.z)
        u = self.v1 - self.unit * (self.unit @ self.v1)
        self.u = u / np.linalg.norm(u)
        v = self.v2 - self.unit * (self.unit @ self.v2) - self.u * (self.u @ self.v2)
        self.v = v / np.linalg.norm(v)
        self.connection = Connection(self.v1, self.v2, self.charge)

    def charge(self, point):
        return 0.6 * np.exp(self.g @ (point - self.unit))

    def rotation(self, epsilon):
        return holonomy([self.z], [self.v1], [self.v2], [0.6], [self.g], epsilon)

    def q(self, epsilon):
        return self.rotation(epsilon).displace([self.y])[0]

    def dense(self, corners, pieces):
        operator = np.eye(N)
        for start, end in zip(corners, corners[1:]):  # noqa: B905, RUF007
            step = (end - start) / pieces
            for piece in range(pieces):
                point = start + (piece + 0.5) * step
                blades = [np.outer(v, point) - np.outer(point, v) for v in (self.v1, self.v2)]
                a = -(step @ self.v1) * blades[1] + (step @ self.v2) * blades[0]
                operator = expm(-self.charge(point) * a) @ operator
        return operator

    def dense_clover(self, epsilon):
        u, v = epsilon * self.u, epsilon * self.v
        sides = [(u, v), (v, -u), (-u, -v), (-v, u)]
        loops = [self.unit + np.array([0 * a, a, a + b, b, 0 * a]) for a, b in sides]
        return np.mean([self.dense(loop, 4) for loop in loops], axis=0)


def error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def test_the_reference_cases(shared_data):
    for case in json.loads((shared_data / "holonomy_cases.json").read_text()):
        one = {name: np.array([value]) for name, value in case.items()}
        for name, g in (("q_frozen", None), ("q_varying", one["log_charge_gradient"])):
            found = holonomy(one["z"], one["v1"], one["v2"], one["charge"], g, case["epsilon"])
            assert error(found.displace(one["y"]), one[name]) < 1e-3


@given(seeds, st.booleans())
def test_holonomy_equals_dense_transport(seed, varying):
    case = Case(seed, varying)
    assert error(case.q(1e-3), case.dense_clover(1e-3) @ case.y - case.y) < 1e-3


def test_the_oracle_tells_the_charge_modes_apart():
    case = Case(0)
    frozen = holonomy([case.z], [case.v1], [case.v2], [0.6]).displace([case.y])[0]
    assert error(frozen, case.dense_clover(1e-3) @ case.y - case.y) > 0.1
    assert error(frozen, Case(0, varying=False).q(1e-3)) < 1e-12


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("loop", "order"), [("square", 3), ("clover", 4)])
def test_order_of_convergence(seed, loop, order):
    case, sizes = Case(seed), np.array([0.002, 0.004, 0.008])
    transport = getattr(case.connection, loop)
    errors = [np.linalg.norm(transport(case.z, case.y, e) - case.q(e)) for e in sizes.tolist()]
    assert np.polyfit(np.log(sizes), np.log(errors), 1)[0] == pytest.approx(order, abs=0.1)


def test_transport_along_a_long_path_equals_dense_products():
    case = Case(1)
    path = case.unit + 0.3 * np.random.default_rng(2).normal(size=(3, N))
    shift = case.connection.along(path, case.y)
    assert error(shift, case.dense(path, 300) @ case.y - case.y) < 1e-4
    assert error(case.connection.along(path[::-1], case.y + shift), -shift) < 1e-9


def test_the_derivation_gives_the_closed_form():
    c, a1, b1, a2, b2, c2, g_u, g_v = ARGUMENTS
    z, u, v = (sp.eye(3).col(i) for i in range(3))
    s = b1 * c2
    expected = c * (s * g_u - a1 * c2) * wedge(z, u) + (c * s) ** 2 * wedge(u, v)
    expected += c * (s * g_v + a1 * b2 - a2 * b1) * wedge(z, v)
    assert (curvature() - expected).expand() == sp.zeros(3)


@given(seeds)
def test_a_large_holonomy_is_the_exponential_of_a_small_one(seed):
    case = Case(seed)

    def change(epsilon):
        return np.array([case.rotation(epsilon).displace([axis])[0] for axis in np.eye(N)]).T

    assert error(change(0.7) + np.eye(N), expm(change(1e-7) / 1e-14 * 0.49)) < 1e-8


@given(seeds)
def test_blurriness_is_the_volume_whatever_the_length_of_z(seed):
    case = Case(seed)
    edges = np.array([case.unit, case.v1, case.v2])
    found = holonomy([50 * case.z], [case.v1], [case.v2], [0.6], [case.g])
    assert found.blurriness[0] == pytest.approx(0.6 * np.sqrt(np.linalg.det(edges @ edges.T)))
    assert error(found.displace([case.y])[0], case.q(1e-3)) < 1e-9


def test_the_ordered_product_applies_the_first_point_first():
    cases = [Case(seed) for seed in range(3)]
    z, v1, v2, g = (np.array([getattr(c, name) for c in cases]) for name in ("z", "v1", "v2", "g"))
    y = expected = cases[0].y
    for case in cases:
        expected = expected + case.rotation(0.4).displace([expected])[0]
    assert error(holonomy(z, v1, v2, [0.6] * 3, g, 0.4).displace_in_order(y), expected - y) < 1e-9
    backwards = holonomy(z[::-1], v1[::-1], v2[::-1], [0.6] * 3, g[::-1], 0.4)
    assert error(backwards.displace_in_order(y), expected - y) > 0.01


def test_points_with_no_plane_or_no_charge_give_zero_and_no_coupling():
    z, v1, v2, y = np.random.default_rng(0).normal(size=(4, 5, 64)).astype(np.float32)
    v2[0], v1[1], v2[2] = 3 * v1[0], 0.7 * z[1], 0
    found = holonomy(z, v1, v2, [1, 1, 1, 0, 1])
    q = found.displace(y)
    assert found.degenerate.tolist() == [True] * 4 + [False]
    assert not q[:4].any()
    cosines = couplings(q, -2 * q[4:])
    assert np.isnan(cosines[:4]).all()
    assert cosines[4, 0] == pytest.approx(1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"z": np.ones(4)}, "z must be"),
        ({"z": np.zeros((2, 4))}, "no direction"),
        ({"v2": np.ones((2, 5))}, "v2 must have shape"),
        ({"charge": [1, np.nan]}, "charge holds"),
    ],
)
def test_bad_arrays_are_named(change, message):
    good = {name: np.ones((2, 4)) for name in ("z", "v1", "v2")}
    with pytest.raises(ValueError, match=message):
        holonomy(**{**good, "charge": [1, 1], **change})
