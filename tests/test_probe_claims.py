"""C1, C2 and C14, what they are measured from."""

from types import SimpleNamespace

import chess
import in_process
import numpy as np
import pandas as pd
import pytest
import torch
from calibration import move_worlds, probe_worlds
from calibration.cases import CLAIMS
from sklearn.metrics import balanced_accuracy_score
from transformers import AutoModelForCausalLM

from tokengeo.setup.fetched import model_folder
from tokengeo.store.arrays import Arrays
from tokengeo.store.tables import read_table
from tokengeo.studies.chess.branch_accuracy import balanced_accuracy
from tokengeo.studies.chess.games.departed import draw_departed_pairs
from tokengeo.studies.chess.games.labels import LABELS
from tokengeo.studies.chess.games.mentions import NEVER, mentions
from tokengeo.studies.chess.games.prompts import position_prompts
from tokengeo.studies.chess.games.supply import probe_games
from tokengeo.studies.chess.move_ranks import rank_moves
from tokengeo.studies.chess.stages.pool_activations import Params
from tokengeo.verdicts.verdict import judge

MENTIONS = "recent mentions of the piece and square"
ON_COMPLETIONS = {
    "probes": {"completion_tokens": 4},
    "models": {"llama": {"studies": ["spelling"]}},
    "games": {"count": 24, "plies": 12},
    "probe_set": {"min_train_games": 1, "min_test_games": 1},
}


def verdict_on(claim_id, world):
    claim = CLAIMS[claim_id]
    return judge({claim: claim.find(world(np.random.default_rng(0)))})[claim_id]


def controls_of(verdict):
    return {control.name: control for control in verdict.finding.controls}


def board_after(moves):
    board = chess.Board()
    for move in moves:
        board.push_uci(move)
    return board


def piece_and_square(label, board):
    owner, piece, square = label.split("_")
    colour = board.turn == (owner == "mine")
    return chess.Piece(chess.PIECE_NAMES.index(piece), colour), chess.parse_square(square)


def holds(label, board):
    piece, square = piece_and_square(label, board)
    return board.piece_at(square) == piece


def test_a_mention_is_an_arrival_seen_from_the_side_to_move():
    moves = pd.Series(["g1f3 e7e5 f3g1 e5e4 g1f3 e4f3"])
    found = mentions(pd.DataFrame({"game": 0, "ply": [5, 6]}), moves, decay=4)
    mine, yours = LABELS.index("mine_knight_f3"), LABELS.index("yours_knight_f3")
    assert found.count[:, [mine, yours]].tolist() == [[0, 2], [2, 0]]
    assert found.age[:, [mine, yours]].tolist() == [[NEVER, 0], [1, NEVER]]
    # The knight has been taken, which a count of arrivals does not see.
    assert found.recent[1, mine] == pytest.approx(np.exp(-1 / 4) + np.exp(-5 / 4))
    assert found.count.sum(axis=1).tolist() == [5, 6]


def test_departed_pairs_differ_in_the_board_and_not_in_arrivals():
    moves = pd.Series(probe_games(0, 60, 20, []).moves)
    rows = pd.DataFrame(
        [(game, ply) for game in moves.index for ply in range(4, len(moves[game].split()) + 1)],
        columns=["game", "ply"],
    )
    rows = rows.assign(row=rows.index + 7, split=np.where(rows["game"] % 3, "train", "test"))
    targets, minimum = {"train": 4, "test": 2}, {"train": 2, "test": 1}
    pairs = draw_departed_pairs(rows, moves, LABELS, targets, minimum, seed=0)
    by_id = rows.set_index("row")

    def story(label, row):
        game, ply, split = by_id.loc[row]
        played = moves[game].split()[:ply]
        final, board, ages = board_after(played), chess.Board(), []
        piece, square = piece_and_square(label, final)
        for move in played:
            if board.push_uci(move).to_square == square and board.piece_at(square) == piece:
                ages.insert(0, ply - board.ply())
        return holds(label, final), (split, final.turn, len(ages), ages[0])

    assert pairs["label"].nunique() > 10
    for label, _, split, positive, negative in pairs.itertuples(index=False):
        (stayed, came), (is_there, came_too) = story(label, positive), story(label, negative)
        assert (stayed, is_there) == (True, False)
        assert came == came_too
        assert came[0] == split
    for role in ("positive_row", "negative_row"):
        games = pairs.assign(game=by_id["game"][pairs[role]].to_numpy())
        assert not games.duplicated(["label", "game"]).any()
    sizes = pairs.groupby(["label", "split"]).size().unstack()
    assert all(sizes[split].between(minimum[split], targets[split]).all() for split in targets)


def test_a_board_holds_and_mentions_are_tested_on_departed_negatives_alone():
    verdict = verdict_on("C2", probe_worlds.activations_hold_the_board)
    assert verdict.outcome == "holds"
    assert 0 < verdict.detectable < 0.2
    controls = controls_of(verdict)
    suffixes = ["", ", on matched negatives", ", on departed negatives"]
    assert [controls[MENTIONS + end].p_value is None for end in suffixes] == [True, True, False]
    assert all(controls[f"ply and side to move alone{end}"].p_value < 0.05 for end in suffixes)


def test_counts_of_mentions_score_high_and_are_explained_by_their_rival():
    verdict = verdict_on("C2", probe_worlds.C2["a few mentions, decaying over 20 plies"])
    assert verdict.finding.estimate.value > 0.85
    assert controls_of(verdict)["matched negatives, against chance"].p_value < 1e-6
    assert verdict.outcome == "explained by a control"
    assert f"{MENTIONS}, on departed negatives" in verdict.reason


def test_probes_of_noise_contradict_the_claim():
    assert verdict_on("C2", probe_worlds.pure_noise).outcome == "contradicted"


def test_a_board_without_departed_pairs_is_too_little_data():
    def world(rng):
        evidence = probe_worlds.activations_hold_the_board(rng)
        evidence.probe_trials = evidence.probe_trials.query("negatives != 'departed'")
        return evidence

    verdict = verdict_on("C2", world)
    assert verdict.outcome == "inconclusive"
    assert "0 of the 20 games with departed negatives" in verdict.reason


def test_the_shift_is_described_beside_random_moves_with_parsed_and_forced_apart():
    shifts = pd.DataFrame(
        {
            "game": range(4),
            "log_centipawns": [1, 3, 8, np.nan],
            "basis": ["parsed"] * 2 + ["forced"] * 2,
        }
    )
    answers = pd.DataFrame({"problem": range(4), "significant": True, "noise_checked": True})
    evidence = SimpleNamespace(
        forks=SimpleNamespace(answers=answers.assign(noise_changed=False)),
        shifts=shifts,
        random_shifts=shifts.assign(log_centipawns=5.0),
    )
    verdict = verdict_on("C1", lambda _: evidence)
    assert (verdict.outcome, verdict.finding.estimate.value) == ("descriptive", 4)
    shown = {name: control.estimate.value for name, control in controls_of(verdict).items()}
    expected = {"two random legal moves": 5, "parsed moves alone": 2, "forced moves alone": 8}
    assert shown.items() >= expected.items()


def test_what_is_beyond_taste_is_the_residual_of_least_squares():
    rng = np.random.default_rng(0)
    texts = ["a2-a3", "b2-b4", "Ng1-f3", "e4xd5", "c4xd5", "Bf1-b5+", "Qd1-h5+", "Nf3xe5+"]
    lines = [(game, text) for game in range(30) for text in rng.choice(texts, 6, replace=False)]
    moves = pd.DataFrame(lines, columns=["game", "written"])
    ranked = rank_moves(moves.assign(centipawns=rng.integers(5, size=len(moves))))

    scores = ranked["centipawns"].to_numpy().reshape(30, 6)
    signs = np.sign(scores[:, :, None] - scores[:, None, :])
    np.testing.assert_allclose(ranked["beats"], (0.5 + signs.sum(axis=2) / 10).ravel())
    kinds = [f"{game} {'x' in text} {'+' in text}" for game, text in lines]
    design = np.hstack([pd.get_dummies(kinds), pd.get_dummies(moves["written"])]).astype(float)
    fitted = design @ np.linalg.lstsq(design, ranked["beats"])[0]
    np.testing.assert_allclose(ranked["beyond_taste"], ranked["beats"] - fitted, atol=1e-6)


@pytest.mark.parametrize(
    ("world", "outcome"),
    [
        ("player sees the position", "holds"),
        ("taste for captures and checks", "explained by a control"),
    ],
)
def test_the_outcome_of_a_player(world, outcome):
    assert verdict_on("C14", move_worlds.C14[world]).outcome == outcome


def test_balanced_accuracy_is_scikit_learns_over_the_probes_that_meet_both_classes():
    rng = np.random.default_rng(0)
    truth = rng.random((200, 4)) < [0, 0.1, 0.5, 0.8]
    predicted = truth ^ (rng.random(truth.shape) < 0.3)
    found = balanced_accuracy(predicted, truth, np.arange(200) // 5, rng)
    expected = [balanced_accuracy_score(truth[:, i], predicted[:, i]) for i in (1, 2, 3)]
    assert (found.value, found.groups) == (pytest.approx(np.mean(expected)), 40)
    assert balanced_accuracy(predicted, truth, np.arange(200) // 100, rng).interval is None


@pytest.fixture(scope="module")
def on_completions(finished, tmp_path_factory):
    """One model's probes, trained on completion tokens, with minima that departed pairs reach."""
    workspace = finished.clone(tmp_path_factory.mktemp("completions"))
    workspace.run("probe_controls", changes=ON_COMPLETIONS)
    return workspace


def test_every_rival_is_run_on_every_kind_of_negative(on_completions):
    trials = read_table(on_completions.results / "models/neox/probe_trials.parquet")
    assert set(trials["negatives"]) == {"random", "matched", "departed"}
    assert trials[["probe", "ply", "bag", "untrained", "mentions"]].notna().all(axis=None)
    assert trials["refitted"].notna().equals(trials["negatives"] == "departed")


def test_accuracy_by_distance_is_that_of_the_stored_probes_on_the_stored_residuals(finished):
    model = finished.results / "models/llama"
    positions = pd.concat(map(read_table, (finished.results / "games/branch").glob("*.parquet")))
    boards = {game: chess.Board(fen) for game, fen in positions[["game", "fen"]].to_numpy()}
    shards = [Arrays(path) for path in sorted(model.glob("activations/branch/*.zarr"))]
    games, steps, y = (
        np.concatenate([shard[name] for shard in shards]) for name in ("game", "step", "y_greedy")
    )
    probes = Arrays(model / "probes.zarr")
    table = read_table(model / "figures/accuracy_by_distance.parquet").dropna(subset="accuracy")
    assert len(table) > 1
    for line in table.itertuples():
        here = (line.first_token <= steps + 1) & (steps + 1 <= line.last_token)
        kind, scores = probes["negatives"].tolist().index(line.negatives), []
        for label, weight, bias in zip(
            LABELS[:-1], probes["weight"][kind], probes["bias"][kind], strict=False
        ):
            truth = [holds(label, boards[game]) for game in games[here]]
            if np.isfinite(bias) and len(set(truth)) == 2:
                scores.append(balanced_accuracy_score(truth, y[here] @ weight + bias > 0))
        assert (line.swaps, line.accuracy) == (here.sum(), pytest.approx(np.mean(scores)))


def test_probes_can_be_trained_on_completion_tokens(on_completions):
    workspace, config = on_completions, in_process.tiny_graph(ON_COMPLETIONS).config
    params = Params.for_probes(config, SimpleNamespace(model="neox", shard=0))

    with workspace.entered():
        folder = model_folder(workspace.results / "models/neox/model.json")
        plain, tokenizer = (
            AutoModelForCausalLM.from_pretrained(folder),
            params.chat.tokenizer(folder),
        )
    stored = Arrays(workspace.results / "models/neox/activations/probe/0000.zarr")
    moves = read_table(workspace.results / "games/probe.parquet").set_index("game")["moves"]
    distances = set()
    for game, ply, y in zip(stored["game"][:16], stored["ply"], stored["y"], strict=False):
        (text,) = position_prompts(params.template, moves[game], [ply])
        tokens, distance = tokenizer.prompt(text), params.distance(game, ply)
        distances.add(distance)
        with torch.no_grad():
            for _ in range(distance):
                tokens = [*tokens, int(plain(torch.tensor([tokens])).logits[0, -1].argmax())]
            states = plain(torch.tensor([tokens]), output_hidden_states=True).hidden_states
        np.testing.assert_allclose(y[0], states[2][0, -1], atol=1e-4)
    assert distances == {1, 2, 3, 4}
