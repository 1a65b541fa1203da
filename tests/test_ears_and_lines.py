"""Finding the paper's ears and lines, and telling whether token pairs draw them."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from calibration import geometry_worlds
from calibration.cases import CLAIMS
from calibration.error_rate import keeps_its_level
from calibration.geometry_worlds import Evidence
from in_process import tiny_graph
from legibility import legibly
from sklearn.metrics import r2_score

from tokengeo.errors import UserError
from tokengeo.forks.claims.picture import Picture
from tokengeo.forks.claims.rays import find_ears, find_lines
from tokengeo.forks.claims.spread import Spread
from tokengeo.geometry import holonomy
from tokengeo.report.ears_and_lines import draw_ears_and_lines
from tokengeo.verdicts.verdict import judge


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def verdict_on(name, points, unmet_premise=""):
    finding = CLAIMS[name].find(Evidence(points)).given(unmet_premise)
    return judge({CLAIMS[name]: finding})[name]


@pytest.mark.parametrize("count", [30, 150])
def test_vectors_in_random_directions_seldom_have_ears_or_lines(count):
    def has_rays(seed):
        rng = np.random.default_rng(seed)
        spread = Spread(rng.normal(size=(count, 2, 30)) * rng.exponential(1, (count, 1, 1)))
        return (Picture(SimpleNamespace(spread=spread, rng=lambda _: rng)).ray != "").any()

    assert keeps_its_level(has_rays, miss=0.03)


def test_rays_start_at_zero_and_a_few_long_vectors_outweigh_many_short_ones(rng):
    q = 0.1 * rng.normal(size=(600, 2, 8))
    lengths, axes = np.linspace(3, 9, 20)[:, None, None], np.eye(8)
    q[:20] += lengths * (axes[0] + axes[1])
    q[20:40] += lengths * (axes[0] - axes[1])
    q[40:60] += 0.7 * lengths * np.array([axes[2], axes[2] - axes[0]])
    q[60:300] += 0.5 * axes[0]
    spread = Spread(q)
    np.testing.assert_allclose(spread.from_zero, spread.project(q), atol=1e-9)
    ears = find_ears(spread)
    assert sorted([*set(ears[:20].ravel()), *set(ears[20:40].ravel())]) == ["left", "right"]
    assert np.flatnonzero(find_lines(spread, ears).all(axis=1)).tolist() == [*range(40, 60)]


def test_regions_override_the_rule_and_must_name_their_charge(rng):
    spread, regions = Spread(rng.normal(size=(200, 2, 3))), [(-9, -1, -9, 9), (1, 9, -9, 9)]
    assert ((find_ears(spread, regions) == "left") == (spread.scores[..., 0] <= -1)).all()
    changes = {"models": {"llama": {"ear_regions": regions}}}
    with pytest.raises(UserError, match=r"set holonomy\.charge"):
        tiny_graph(changes)
    assert tiny_graph(changes | {"holonomy": {"charge": "varying"}}).config.models["llama"]


def test_a_redrawn_point_keeps_its_tokens_and_charge_and_takes_z_and_y(rng):
    points = geometry_worlds.meaningless_probes(rng)
    donors, (z, v1, v2) = rng.permutation(len(points.games)), points.span
    rotation = holonomy(z[donors], v1, v2, points.table["charge"], points.gradient)
    expected = rotation.displace(points.y[donors, 1]) / points.angle.max()
    np.testing.assert_allclose(points.q_in_context_of(donors)[:, 1], expected, atol=1e-6)


def test_every_donor_is_of_another_problem_with_the_same_pair(rng):
    points = geometry_worlds.meaningless_probes(rng)
    points = geometry_worlds.with_q(points, geometry_worlds.noise(rng, len(points.games)))
    picture, pairs = Picture(points), points.table["pair"].to_numpy()
    real = points.spread.project(points.q)
    for row, redrawn in enumerate(picture.redrawn):
        allowed = (pairs == pairs[row]) & (points.games != points.games[row])
        is_copy = np.isclose(real[allowed], redrawn, atol=1e-6).all(axis=(1, 2))
        assert is_copy.any() if allowed.any() else np.isnan(redrawn).all()


def test_the_match_is_r_squared(rng):
    picture = Picture(geometry_worlds.few_pairs_draw_ears(rng))
    rows = picture.rows().dropna()
    real, redrawn = rows[["pc1", "pc2"]], rows[["redrawn_pc1", "redrawn_pc2"]]
    expected = r2_score(real, redrawn, multioutput="variance_weighted")
    assert rows["r_squared"].iloc[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("claim", ["C5", "Q5"])
def test_ears_of_a_few_pairs_are_explained_and_the_reason_names_them(rng, claim):
    verdict = verdict_on(claim, geometry_worlds.few_pairs_draw_ears(rng))
    assert verdict.outcome == "explained by a control"
    assert verdict.reason.startswith("Token pairs draw the ears")
    for pair in ("('t40' → 't41')", "('t42' → 't43')"):
        assert pair in verdict.reason


def test_that_needs_no_probes_although_the_papers_test_passes(rng):
    verdict = verdict_on("C5", geometry_worlds.few_pairs_draw_ears(rng), "the probes read nothing")
    assert verdict.outcome == "explained by a control"
    assert verdict.finding.details["p_as_in_the_paper"] < 1e-3
    assert verdict.finding.details["random_probes_that_pass"] > 0.7


def test_ears_that_token_pairs_do_not_explain_are_called_so(rng):
    assert verdict_on("Q5", geometry_worlds.ears_of_problems(rng)).outcome == "holds"
    points = geometry_worlds.ears_hold_files(rng)
    verdict = verdict_on("C5", points)
    assert verdict.outcome == "holds"
    assert "Token pairs do not explain these ears" in verdict.reason
    assert verdict_on("C5", points, "the probes read nothing").outcome == "inconclusive"


def test_a_few_pairs_explain_nothing_if_the_redrawn_plot_differs(rng):
    points = geometry_worlds.ears_of_problems(rng)
    points = replace(points, table=points.table.assign(pair=points.table.index % 3))
    assert Picture(points).least_share_of_few_pairs == pytest.approx(1)
    assert "Token pairs do not explain these ears" in verdict_on("C5", points).reason


def test_the_figure_marks_the_ears_and_shows_any_token_as_text(rng):
    rows = Picture(geometry_worlds.few_pairs_draw_ears(rng)).rows().assign(charge_mode="frozen")
    rows["tokens"] = rows["tokens"].replace("'t40' → 't41'", r"'$\\oops{' → '棋$" + "=" * 96 + "'")
    figure = legibly(lambda table: draw_ears_and_lines(table, "game", ""), rows)
    real, redrawn, _, last = figure.axes
    key = last.get_legend()
    dashes = {line.get_label(): line.get_linestyle() for line in key.legend_handles}
    for ax in (real, redrawn):
        rays = {line.get_linestyle() for line in ax.lines if len(line.get_xdata())}
        assert len({dashes["left ear"], dashes["right ear"]} & rays) == 2
    drawn = [sum(len(dots.get_offsets()) for dots in ax.collections) for ax in (real, redrawn)]
    assert drawn == [len(rows)] * 2
    assert "'t42' → 't43'" in [text.get_text() for text in redrawn.get_legend().get_texts()]
