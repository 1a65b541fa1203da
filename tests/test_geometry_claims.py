"""The rules of C3 to C12 against oracles, and the kind of answer that each gives."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from calibration import fork_worlds, geometry_worlds
from calibration.cases import CASES, CLAIMS
from calibration.geometry_worlds import Evidence
from in_process import tiny_graph
from legibility import legibly
from scipy import stats

from tokengeo.forks.claims.evidence import ForkEvidence
from tokengeo.forks.claims.points import ONE_ROTATION, RANDOM_TOKENS, RESCALED
from tokengeo.forks.claims.spread import Spread
from tokengeo.geometry import ablations
from tokengeo.studies.chess.claims.active_sets import best
from tokengeo.studies.chess.claims.boards import Boards
from tokengeo.studies.chess.claims.figure_tables import FigureTables
from tokengeo.studies.chess.claims.outputs import FIGURE_TABLES
from tokengeo.studies.chess.claims.piece_values import (
    PIECE_VALUES,
    VALUES,
    over_games_and_probes,
    rho,
)
from tokengeo.studies.chess.figures.geometry import (
    ablations as ablations_figure,
)
from tokengeo.studies.chess.figures.geometry import delta_couplings, greedy_branch, piece_couplings
from tokengeo.studies.chess.games.labels import LABELS, game_labels
from tokengeo.studies.chess.outputs import FORKS
from tokengeo.studies.chess.search import CHESS
from tokengeo.verdicts.verdict import judge


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def verdict_on(name, evidence):
    return judge({CLAIMS[name]: CLAIMS[name].find(evidence)})[name]


def shown(verdict, start):
    (control,) = (one for one in verdict.finding.controls if one.name.startswith(start))
    return control.estimate.value


def test_the_mean_over_other_games_with_the_same_token_pair(rng):
    points = geometry_worlds.meaningless_probes(rng)
    values, pairs = rng.random((len(points.games), 2, 3)), points.table["pair"].to_numpy()
    for row, found in enumerate(points.of_other_games(values)[:50]):
        others = (pairs == pairs[row]) & (points.games != points.games[row])
        np.testing.assert_allclose(found, values[others].mean(axis=0) if others.any() else np.nan)


@pytest.mark.parametrize(
    ("world", "raw_sign", "outcome"),
    [("board_beside_rare_pieces", -1, "holds"), ("q_favours_common_pieces", 1, "contradicted")],
)
def test_c3_is_not_misled_by_probes_that_couple_more_on_any_board(rng, world, raw_sign, outcome):
    points = getattr(geometry_worlds, world)(rng)
    coupling = np.abs(points.q_cosines)
    as_many_bulk = (rng.random(points.active.shape) + points.active).argsort().argsort()
    as_many_bulk = as_many_bulk < points.active.sum(axis=1, keepdims=True)
    raw_lead = np.nanmean(best(coupling, points.active) - best(coupling, as_many_bulk))
    assert raw_sign * raw_lead > points.small_coupling
    assert verdict_on("C3", Evidence(points)).outcome == outcome


def test_c4_does_not_count_what_random_weights_put_along_z(rng):
    points = geometry_worlds.random_weights(rng)
    assert np.abs(points.without_z(points.q) @ points.span[0][..., None]).max() < 1e-6
    with_z = points.spread.share() - points.ablated_spreads.by_rotation[RANDOM_TOKENS].share()
    assert with_z > 0.02
    verdict = verdict_on("C4", Evidence(points))
    assert verdict.outcome not in ("holds", "real but small")
    assert shown(verdict, "q with z projected out") == Spread(points.without_z(points.q)).share()


def test_how_far_q_turns_when_the_embeddings_are_rescaled(rng):
    points = replace(geometry_worlds.meaningless_probes(rng), gradient=None)
    z, v1, v2 = points.span
    longer = replace(points, span=(z, 10 * v1, 10 * v2), y=10 * points.y)
    cosines = np.vecdot(ablations.unit(points.q), ablations.unit(longer.q))
    degrees = shown(
        verdict_on("C4", Evidence(points)), "median degrees that q turns with embeddings ten"
    )
    assert degrees == pytest.approx(np.degrees(np.arccos(np.median(cosines))), abs=0.01)
    assert degrees > 10


def test_the_papers_separation_appears_with_no_board_and_c3_does_not(rng):
    verdict = verdict_on("C3", Evidence(geometry_worlds.meaningless_probes(rng)))
    assert shown(verdict, "the paper's separation") < -0.03
    assert not verdict.pattern_appears


def test_a_departed_piece_is_set_against_one_that_came_no_later():
    boards = Boards.of([game_labels("g1f3 e7e5 f3e5 d7d6"), game_labels("d2d4 d7d5 c2c4 e7e6")])
    arrival = dict(zip(LABELS, boards.arrival[0], strict=False))
    came = ["mine_knight_g1", "mine_knight_f3", "yours_pawn_e5", "mine_knight_e5", "mine_pawn_d4"]
    assert [arrival[label] for label in came] == [0, 1, 2, 3, -1]
    standing, departed = (np.flatnonzero(sets[0]) for sets in boards.standing_and_departed())
    left = {"mine_knight_g1", "mine_knight_f3", "yours_pawn_e7", "yours_pawn_e5", "yours_pawn_d7"}
    assert {LABELS[label] for label in departed} == left
    assert boards.on_board[0, standing].all()
    assert (np.sort(boards.arrival[0, standing]) <= np.sort(boards.arrival[0, departed])).all()
    assert (boards.usual[0] == boards.on_board[1]).all()


def test_only_the_rescaled_rotation_follows_the_holonomys_angle(rng):
    points = geometry_worlds.meaningless_probes(rng)
    lengths = {name: np.linalg.norm(q[:, 0] * 1e6, axis=1) for name, q in points.ablated()}
    assert np.corrcoef(lengths[RESCALED], points.angle)[0, 1] > 0.9
    assert abs(np.corrcoef(lengths[ONE_ROTATION], points.angle)[0, 1]) < 0.2


def test_other_tokens_keep_q_but_for_its_plane(rng):
    z, v1, v2, w1, w2 = rng.normal(size=(5, 4, 9))
    q = (0.3 * z - v1 + 2 * v2)[:, None]
    moved = ablations.with_other_tokens(q, z, (v1, v2), (w1, w2))
    np.testing.assert_allclose(ablations.with_other_tokens(q, z, (v1, v2), (v1, v2)), q)
    np.testing.assert_allclose(np.linalg.norm(moved, axis=-1), np.linalg.norm(q, axis=-1))
    np.testing.assert_allclose(moved @ z[..., None], q @ z[..., None])
    assert (np.linalg.matrix_rank(np.stack([moved[:, 0], z, w1, w2], axis=1), 1e-9) == 3).all()


@pytest.mark.parametrize("couplings", [[3, 1, 4, 1, 5], [5, 4, 2, 3, 1]])
def test_the_rank_correlation(couplings):
    expected = stats.spearmanr(VALUES, couplings).statistic
    assert rho(np.array(couplings, float)) == pytest.approx(expected)


def test_the_interval_of_c7_includes_the_probes_own_noise(rng):
    # With one q at every point, the games add no noise at all.
    points = geometry_worlds.meaningless_probes(rng)
    points = geometry_worlds.with_q(points, geometry_worlds.noise(rng))
    every_point = np.ones(len(points.games), bool)
    assert over_games_and_probes(rho, list(PIECE_VALUES), points, every_point).error > 0.1


def test_c7_is_described_beside_what_chance_gives(rng):
    points = geometry_worlds.branch_turns_to_pieces(
        rng, worth=lambda piece: 10 - PIECE_VALUES.get(piece, 9)
    )
    verdict = verdict_on("C7", Evidence(points))
    assert (verdict.outcome, verdict.finding.estimate.value) == ("descriptive", -1)
    assert verdict.finding.details["exact_permutation_p"] == pytest.approx(2 / 120)
    assert verdict.finding.details["share_of_shuffled_probes_that_reach_it"] < 0.1
    unrelated = verdict_on("C7", Evidence(geometry_worlds.meaningless_probes(rng))).finding.details
    assert unrelated["share_of_shuffled_probes_that_reach_it"] == pytest.approx(
        unrelated["exact_permutation_p"], abs=0.15
    )


def test_the_line_points_are_judged_and_all_points_go_beside_them(rng):
    points = geometry_worlds.lines_of_tokens(rng)
    evidence = Evidence(points, has_lines=True)
    record = verdict_on("C6", evidence).as_record()
    greedy, branch = np.abs(points.q_cosines).mean(axis=-1).T
    assert 20 < record["details"]["line_points"] < len(greedy) / 2
    assert record["value"] == pytest.approx((branch - greedy)[evidence.on_line].mean(), rel=1e-4)
    assert record["with_all_points"]["value"] == pytest.approx((branch - greedy).mean(), rel=1e-4)


def test_without_lines_the_papers_claim_is_open_whatever_all_points_show(rng):
    evidence = Evidence(geometry_worlds.branch_turns_to_pieces(rng))
    evidence.on_line = np.zeros(len(evidence.points.games), bool)
    record = verdict_on("C6", evidence).as_record()
    assert record["outcome"] == "inconclusive"
    assert record["reason"].startswith("No greedy and branch lines were found in q. On all points")
    assert record["with_all_points"]["outcome"] == "holds"


def test_c8_is_not_a_difference_of_means(rng):
    verdict = verdict_on("C8", Evidence(geometry_worlds.q_follows_y(rng)))
    assert shown(verdict, "Δq minus Δy") > 0.05
    assert verdict.outcome == "contradicted"
    assert verdict.reason.startswith("Δq's coupling has a trend with Δy's.")


def test_c9_measures_the_rotated_residual(rng):
    # A large turn, so that Hy is not y.
    points = geometry_worlds.meaningless_probes(rng)
    board = ablations.unit(points.active @ points.weights)
    verdict = verdict_on("C9", Evidence(geometry_worlds.moved_by(points, lambda y: board - y)))
    assert verdict.outcome == "descriptive"
    assert verdict.finding.estimate.value > 0.03 > abs(shown(verdict, "y: best coupling"))


def test_c10_needs_no_two_points_of_one_pair_and_ply(rng):
    points = geometry_worlds.board_in_z(rng)
    table = points.table.assign(ply=points.plies[points.games].to_numpy())
    table.loc[table.duplicated(["pair", "ply"]), "pair"] = -1  # these get a pair of their own
    table["pair"] = table["pair"].where(table["pair"] >= 0, 1000 + table.index)
    assert verdict_on("C10", Evidence(replace(points, table=table))).outcome == "holds"


@pytest.mark.parametrize("claim", ["C3", "C10"])
def test_a_claim_says_so_if_no_token_pair_recurs(rng, claim):
    points = geometry_worlds.board_in_z(rng)
    table = points.table.assign(pair=points.table.index)
    verdict = verdict_on(claim, Evidence(replace(points, table=table)))
    assert verdict.outcome == "inconclusive"
    assert "token pair recurs" in verdict.reason


def test_a_nudge_is_compared_with_its_own_run_of_size_zero(rng):
    verdict = verdict_on("C12", fork_worlds.backends_differ(rng))
    assert verdict.finding.estimate.value == 0
    assert shown(verdict, "size zero") == pytest.approx(0.3, abs=0.1)
    assert "size 0.1, 0.3, 1" in verdict.measure


def test_steering_can_be_switched_off():
    graph = tiny_graph({"claims": {"steering_shards": 0}, "questions": {"steering_shards": 0}})
    assert not [job for job in graph if "steer" in job.stage.name]
    judging = next(job for job in graph if job.stage.name == "judge_chess")
    links = graph.inputs(judging)
    job = SimpleNamespace(paths=lambda output: [link for link in links if link.declared == output])
    assert job.paths(FORKS.greedy)
    forks = ForkEvidence(job=job, study=CHESS, task=None, use_forced=True, max_points=9, seed=0)
    verdict = verdict_on("C12", SimpleNamespace(forks=forks))
    assert verdict.outcome == "not applicable"
    assert "claims.steering_shards" in verdict.reason


@pytest.mark.parametrize(
    ("name", "world", "outcome", "deciding"),
    [
        ("C3", "recent moves in z", "explained by a control", "pieces that have since left"),
        ("C4", "random embeddings", "explained by a control", "0.02"),
        ("C6", "meaningless probes", "contradicted", "that would matter"),
        ("C6", "branch token turns to pieces", "explained by a control", "hidden states shuffled"),
        ("C10", "board in y only", "contradicted", "after Holm's correction"),
        ("C10", "recent moves in z", "explained by a control", "pieces that have since left"),
        ("C11", "charge only", "explained by a control", "0.01"),
        ("C12", "backends differ", "contradicted", "size zero"),
    ],
)
def test_the_kind_of_answer(name, world, outcome, deciding):
    (case,) = (case for case in CASES if (case.claim.id, case.world) == (name, world))
    verdict = judge({case.claim: case.find(0)})[name]
    assert verdict.outcome == outcome
    assert deciding in verdict.reason


def test_the_figures_draw_every_rotation_and_the_line_points(rng):
    evidence, tables = Evidence(geometry_worlds.lines_of_tokens(rng), True), FigureTables()
    evidence.charge_mode = "varying"
    tables.add(evidence)
    rows = {declared: tables.rows(declared) for declared in FIGURE_TABLES}
    rotations, pieces, *scatters = (
        legibly(module.draw, rows[module.FIGURE.table])
        for module in (ablations_figure, piece_couplings, greedy_branch, delta_couplings)
    )
    assert {ONE_ROTATION, RESCALED} < {
        " ".join(ax.get_title().split("\n")[:-1]) for ax in rotations.axes
    }
    on_lines, on_all = (ax.lines[0].get_ydata() for ax in pieces.axes)
    assert np.abs(on_lines - on_all).max() > 0
    for figure in scatters:
        assert len(figure.axes[0].collections[1].get_offsets()) == evidence.on_line.sum()
