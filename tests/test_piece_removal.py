import chess
import numpy as np
import pandas as pd
import pytest
import torch
from calibration import move_worlds
from transformers import AutoModelForCausalLM

from tokengeo.models.backends.protocol import Limits
from tokengeo.models.edited_residuals import EditedPrompt, complete_edited
from tokengeo.models.language_model import LanguageModel
from tokengeo.studies.chess.claims.c13_piece_removal import removal_makes_moves_legal
from tokengeo.studies.chess.removal.edits import (
    LabelProbe,
    plan_removal,
    tokens_of_move,
    without_directions,
)
from tokengeo.studies.chess.removal.trials import grade_removals
from tokengeo.studies.chess.task import ChessTask

WEIGHTS = {"mine_rook_a1": np.array([3.0, 4.0, 0.0]), "mine_knight_e2": np.array([0.0, 0.0, 2.0])}


@pytest.mark.parametrize("cache_tokens", [1, 1000])
def test_an_edit_is_a_hook_from_the_last_prompt_token_on(tiny, cache_tokens):
    plain = AutoModelForCausalLM.from_pretrained(tiny("llama"))
    vectors = np.random.default_rng(0).normal(size=(3, plain.config.hidden_size)).astype("f")
    vectors *= np.array([[0], [0.3], [3]], "f")
    nudges = [(2, vector) for vector in vectors]
    prompts = [EditedPrompt([5, 9, 14, 20], nudges), EditedPrompt([5, 9, 30, 8, 11, 6], nudges)]

    def expected(prompt, vector):
        def add(block, inputs, output):
            output[0, len(prompt) - 1 :] += torch.from_numpy(vector)

        tokens = list(prompt)
        with torch.no_grad(), plain.model.layers[1].register_forward_hook(add):
            for _ in range(5):
                tokens.append(int(plain(torch.tensor([tokens])).logits[0, -1].argmax()))
        return tokens[len(prompt) :]

    model = LanguageModel(tiny("llama"), device="cpu")
    found = complete_edited(model, prompts, Limits(5, frozenset()), 4, cache_tokens)
    for prompt, completions in zip(prompts, found, strict=True):
        assert [c.tokens for c in completions] == [expected(prompt.tokens, v) for v in vectors]
        assert completions[0].tokens != completions[2].tokens


@pytest.mark.parametrize("family", ["llama", "gpt_neox"])
def test_after_the_last_block_an_edit_no_longer_mutes_the_moves_token(tiny, family):
    plain = AutoModelForCausalLM.from_pretrained(tiny(family))
    norm = plain.model.norm if family == "llama" else plain.gpt_neox.final_layer_norm
    torch.manual_seed(0)
    norm.weight.data.uniform_(0.2, 3)
    head, width = plain.get_output_embeddings(), plain.config.hidden_size

    def logit_change(edit):
        """Opposite edits of an empty stream meet the same norm, and leave only what is linear."""
        with torch.no_grad():
            logits = head(norm(torch.from_numpy(np.stack([edit, -edit]))))
        return float(logits[0, 7] - logits[1, 7])

    (direction,) = LanguageModel(plain, device="cpu").output_directions([7])
    edit = np.random.default_rng(0).normal(size=width).astype("f") / width**0.5
    edit -= direction / np.linalg.norm(direction)
    (spared,) = without_directions(edit[None], direction[None])
    assert abs(logit_change(spared)) < 1e-4 * abs(logit_change(edit))
    assert np.linalg.norm(spared) == pytest.approx(np.linalg.norm(edit), rel=1e-5)


def test_c13_would_hold_with_no_board_if_an_edit_could_mute_the_move():
    def p_value(spares_the_move):
        world = move_worlds.muted_output(np.random.default_rng(0), spares_the_move=spares_the_move)
        return removal_makes_moves_legal(world.removals).p_value

    assert p_value(spares_the_move=False) < 1e-4 < 0.05 < p_value(spares_the_move=True)


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        ([" Maybe", " e2", "-e4?", " Ng1", "-f3?", " Answer:", " Ng1", "-f3."], [3, 4, 6, 7]),
        (["Play", " N", "f", "3", " or", " N", "c", "3"], [1, 2, 3]),
        (["Kn", "ight", " out", "", "!"], [0, 1]),
        (["Resign"], []),
    ],
)
def test_the_tokens_that_write_a_move(pieces, expected):
    move = chess.Move.from_uci("g1f3")
    assert tokens_of_move(chess.Board(), move, range(len(pieces)), pieces) == expected


def test_a_move_that_no_token_writes_leaves_the_edits_as_they_are():
    edits = np.eye(3, dtype="f")
    assert (without_directions(edits, np.empty((0, 3), "f")) == edits).all()


def planned(fen, square, weights=WEIGHTS):
    difference, rng = np.array([5.0, 0.0, 7.0]), np.random.default_rng(0)
    return plan_removal(
        chess.Board(fen), square, weights, lambda label: LabelProbe(weights[label], difference), rng
    )


def test_size_one_takes_the_positive_mean_to_the_negative_and_the_controls_are_as_long():
    removal = planned("7k/8/8/8/8/8/4N3/R3K3 w - - 0 1", chess.A1)
    assert (removal.label, removal.other_label) == ("mine_rook_a1", "mine_knight_e2")
    np.testing.assert_allclose(removal.vectors[:2], [[-1.8, -2.4, 0], [0, 0, -3]], rtol=1e-6)
    assert np.linalg.norm(removal.vectors[2]) == pytest.approx(3)


@pytest.mark.parametrize(
    ("fen", "square"),
    [
        ("7k/8/8/8/8/8/4N3/R3K3 w - - 0 1", chess.E1),  # a king
        ("7k/8/8/8/8/8/4N2P/R3K3 w - - 0 1", chess.H2),  # no probe
        ("7k/8/8/8/8/8/8/R3K3 w - - 0 1", chess.A1),  # no control
        ("4k3/8/8/8/8/8/4N3/R3Q1K1 w - - 0 1", chess.E2),  # the other king could be taken
    ],
)
def test_a_piece_that_cannot_be_removed_is_left_out(fen, square):
    assert planned(fen, square, {**WEIGHTS, "mine_king_e1": np.ones(3)}) is None


def test_a_move_counts_if_it_is_legal_without_the_piece():
    positions = pd.DataFrame({"game": [4], "moves": "", "fen": chess.STARTING_FEN})
    answers = {"e2e4": False, "d2d4": True, "f1c4": True, "a1a5": False, "resign": False}
    texts = [f"Best move: {move}." for move in answers]
    removals = pd.DataFrame({"text": [*texts, texts[1]], "finish": ["stop"] * 5 + ["length"]})
    removals = removals.assign(game=4, square="e2", direction="random", size=1.0)
    graded = grade_removals(removals, positions, ChessTask("{uci}", "Best move:"))
    assert graded["legal"].tolist() == [*answers.values(), False]


def test_no_trial_is_too_little_data():
    none = move_worlds.removals(np.random.default_rng(0), games=0)
    assert not removal_makes_moves_legal(none.removals).has_enough_data
