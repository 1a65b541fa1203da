"""The statistics against oracles, and the way from a claim's declaration to its verdict."""

import importlib
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from calibration.cases import CLAIMS
from scipy import linalg, stats
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score

from tokengeo.forks.claims.spread import Spread
from tokengeo.geometry import ablations
from tokengeo.pipeline.fingerprint import stage_modules
from tokengeo.pipeline.source_digest import source_files
from tokengeo.rules.written import written_rules
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.studies.chess.claims.figure_tables import FigureTables
from tokengeo.studies.chess.claims.judging import judge_claims
from tokengeo.studies.chess.claims.outputs import FIGURE_TABLES
from tokengeo.studies.chess.claims.piece_values import exact_p
from tokengeo.studies.registry import STAGES
from tokengeo.verdicts.claim import Claim, Control, Finding, Unit, claims_in
from tokengeo.verdicts.leads import Lead
from tokengeo.verdicts.statistics import Estimate, auroc, holm, mean
from tokengeo.verdicts.verdict import judge

NO_NOISE = SimpleNamespace(
    answers=pd.DataFrame({"significant": [True], "noise_checked": True, "noise_changed": False})
)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_copies_within_a_group_add_no_certainty(rng):
    x = rng.normal(0.3, 1, 25)
    oracle, found = stats.ttest_1samp(x, 0), mean(x.repeat(40), np.arange(25).repeat(40))
    assert found.interval == pytest.approx(tuple(oracle.confidence_interval()))
    assert min(found.above(), found.below()) == pytest.approx(oracle.pvalue / 2, rel=1e-4)


@pytest.mark.parametrize("hits", [0, 3, 200, 400])
def test_a_share_gets_wilsons_interval(hits):
    found = mean(np.arange(400) < hits, np.arange(400))
    oracle = stats.binomtest(hits, 400).proportion_ci(method="wilson")
    assert found.interval == pytest.approx(tuple(oracle), abs=3e-4)


def test_the_weighted_auroc_with_ties(rng):
    scores, truth, weights = (
        rng.integers(9, size=99),
        rng.random(99) < 0.3,
        rng.integers(3, size=99),
    )
    expected = roc_auc_score(truth, scores, sample_weight=weights)
    assert auroc(scores, truth)(weights) == pytest.approx(expected)


def test_known_p_values():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert exact_p(0.9) == exact_p(-0.9) == pytest.approx(10 / 120)


def claim(name, **declared):
    return Claim(
        id=name, wording="It is so", measure="it", test=lambda finding: finding, **declared
    )


def lead(p_value):
    return Lead(ours=1, theirs=0, size=1, p_value=p_value, margin_p=p_value, absent_p=None)


def finding(pattern_p, control_p, games=30):
    return Finding(
        estimate=Estimate(1),
        pattern=lead(pattern_p),
        controls=[Control("a control", Estimate(0), lead(control_p))],
        counts={Unit("games", needed=20): games},
    )


def test_the_pattern_and_the_controls_are_separate_questions():
    found = judge(
        {
            claim("C1"): finding(0.001, 0.001),
            claim("C2"): finding(0.001, 0.5),
            claim("C3"): finding(0.04, 0.001),
            claim("C5"): finding(0, 0, games=19),
            claim("C9", descriptive=True): Finding(estimate=Estimate(1)),
        }
    )
    records = [verdict.as_record() for verdict in found.values()]
    assert [(r["outcome"], r["pattern_appears"], r["beats_controls"]) for r in records] == [
        ("holds", True, True),
        ("inconclusive", True, False),
        ("inconclusive", True, True),
        ("inconclusive", None, None),
        ("descriptive", None, None),
    ]


def test_a_test_that_forgets_its_p_value_is_an_error():
    with pytest.raises(ValueError, match="C1 must either be descriptive"):
        claim("C1").find(Finding(estimate=Estimate(1)))


def test_a_new_file_is_a_new_claim(tmp_path, monkeypatch):
    def declare(file, name):
        (tmp_path / "more_claims" / file).write_text(
            "from tokengeo.verdicts.claim import Claim\n"
            f"CLAIM = Claim(id='{name}', wording='', measure='', test=print)\n"
        )
        importlib.invalidate_caches()

    (tmp_path / "more_claims").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    declare("a.py", "X10")
    declare("b.py", "X2")
    package = importlib.import_module("more_claims")
    assert [found.id for found in claims_in(package, Claim)] == ["X2", "X10"]
    declare("c.py", "X2")
    with pytest.raises(ValueError, match="a second claim X2"):
        claims_in(package, Claim)


def test_each_claim_is_in_a_source_digest_and_names_real_figures():
    judges = [stage for stage in STAGES.values() if stage.name.startswith("judge_")]
    digested = {module for stage in judges for module in source_files(*stage_modules(stage))}
    files = {output.path.rpartition("/")[2] for rule in written_rules() for output in rule.outputs}
    for declared in CLAIMS.values():
        assert declared.test.__module__ in digested
        assert bool(declared.denial) != declared.descriptive
        assert {f"{name}.png" for name in declared.figures} <= files


def test_a_chess_claim_is_judged_under_the_settings_that_it_uses():
    tested = []

    def noting(name, control_p):
        def test(evidence):
            tested.append((name, evidence.charge_mode, evidence.negatives, evidence.ear_regions))
            return finding(0.001, control_p)

        return replace(CLAIMS[name], test=test)

    class WithPoints(ChessEvidence):
        has_points = True

        def accuracy_at_branches(self, negatives):
            return Estimate(0.9, 0.01, 50)

    evidence = WithPoints(
        forks=NO_NOISE, charge_mode="frozen", negatives="matched", ear_regions="own"
    )
    claims = [noting("C2", 0.5), noting("C3", 0.001), noting("C4", 0.001)]
    probes, coupling, spread = judge_claims(claims, evidence, on_charge_mode=lambda _: None)
    assert sorted(tested) == [
        ("C2", "frozen", "matched", "own"),
        ("C3", "frozen", "matched", "own"),
        ("C3", "frozen", "random", "own"),
        ("C3", "varying", "matched", None),
        ("C4", "frozen", "matched", "own"),
        ("C4", "varying", "matched", None),
    ]
    assert "charge_modes" not in probes.as_record()
    assert list(spread.as_record()["charge_modes"]) == ["frozen", "varying"]
    assert "(C2)" in coupling.reason
    assert coupling.as_record()["with_random_negatives"]["outcome"] == "inconclusive"
    assert spread.outcome == "holds"


def test_without_points_there_is_too_little_data_and_the_tables_keep_their_columns():
    forks, tables = SimpleNamespace(has_points=False, answers=NO_NOISE.answers), FigureTables()
    evidence = ChessEvidence(forks=forks, charge_mode="varying", negatives="random")
    verdicts = judge_claims([CLAIMS[name] for name in ("C3", "C4", "C9")], evidence, tables.add)
    assert [v.outcome for v in verdicts] == ["inconclusive"] * 3
    for declared in FIGURE_TABLES:
        assert list(tables.rows(declared)) == [column.name for column in declared.columns]


def test_the_share_of_variance_under_resampling(rng):
    q, counts = rng.normal(size=(50, 2, 12)) * np.arange(12), rng.integers(3, size=50)
    expected = PCA(2).fit(q.repeat(counts, axis=0).reshape(-1, 12)).explained_variance_ratio_.sum()
    assert Spread(q).share(counts) == pytest.approx(expected)


def test_a_turn_is_the_dense_rotation_and_takes_z_onto_v(rng):
    a, b, y = rng.normal(size=(3, 1, 6))
    frame, triangle = np.linalg.qr(np.concatenate([a, b]).T)
    first, second = (frame * np.sign(np.diag(triangle))).T
    dense = linalg.expm(0.7 * (np.outer(second, first) - np.outer(first, second)))
    np.testing.assert_allclose(ablations.turn(a, b, np.array([0.7]), y[None])[0], y @ dense.T - y)
    np.testing.assert_allclose(
        ablations.unit(a + ablations.onto(a, b, a[None])[0]), ablations.unit(b)
    )


@pytest.mark.parametrize("name", ["random_per_point", "random_shared", "random_plane"])
def test_random_rotations_are_rotations_of_the_generators_norm(rng, name):
    y = ablations.unit(rng.normal(size=(3000, 2, 40)))
    q = getattr(ablations, name)(np.full(3000, 1e-4), y, rng) / 1e-4
    assert np.abs(q @ y.mT + y @ q.mT).max() < 1e-3  # lengths and angles are kept
    assert (q**2).sum(-1).mean() == pytest.approx(2 / 40, rel=0.15)
