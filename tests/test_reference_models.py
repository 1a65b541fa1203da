import random

import chess
import numpy as np
import pytest
import torch
from in_process import tiny_graph
from torch.nn.functional import cross_entropy
from transformers import AutoConfig, AutoModelForCausalLM

from tokengeo.errors import UserError
from tokengeo.models.description import stop_tokens
from tokengeo.models.language_model import LanguageModel
from tokengeo.models.muon import orthogonalise
from tokengeo.models.text import Tokenizer
from tokengeo.models.training import EMBEDDING_LENGTH, Learner, rescale_residual_stream, train
from tokengeo.models.training_data import NO_TARGET, ROOT
from tokengeo.models.word_tokenizer import word_tokenizer
from tokengeo.moves.answers import recommended_move
from tokengeo.store.checksums import digest_of
from tokengeo.studies.chess.config import Reference
from tokengeo.studies.chess.games.notation import replay, to_uci
from tokengeo.studies.chess.games.notations import NOTATIONS
from tokengeo.studies.chess.games.random_games import probe_game
from tokengeo.studies.chess.reference.board_targets import CLASSES
from tokengeo.studies.chess.reference.corpus import build_corpus, write_reply
from tokengeo.studies.chess.reference.recipe import Recipe
from tokengeo.studies.chess.reference.vocabulary import CUE, NOTATION, TEMPLATE, chess_vocabulary
from tokengeo.studies.chess.stages.train_reference import STAGE

SEED = 100
SECTION = Reference(
    games=4,
    plies=10,
    replies_per_game=3,
    layers=2,
    width=32,
    heads=2,
    steps=25,
    games_per_step=2,
    board_layer=1,
)
RECIPE = Recipe.of(SECTION, "board", SEED)
VOCABULARY = chess_vocabulary()
TOKENIZER = word_tokenizer(VOCABULARY)


@pytest.fixture(scope="module")
def corpus():
    return build_corpus(RECIPE.corpus, SEED)


def path_to(corpus, row, node):
    parent = corpus.parents[row, node]
    return ([] if parent == ROOT else path_to(corpus, row, parent)) + [corpus.tokens[row, node]]


def prompt_at(board):
    game = NOTATIONS[NOTATION].write_game(to_uci(board))
    return TEMPLATE.format(**{NOTATION: game}, Side="White" if board.turn else "Black")


def test_any_game_and_any_answer_are_in_the_vocabulary():
    unknown = VOCABULARY.ids()[VOCABULARY.UNKNOWN]
    for number in range(20):
        board = probe_game(SEED, number, 200)
        prompt = TOKENIZER.encode(prompt_at(board)).ids
        assert len(prompt) == board.ply() + 3
        assert unknown not in prompt
    castling_and_promotion = chess.Board("1n5k/P7/8/8/8/8/8/R3K2R w KQ - 0 1")
    for board in (castling_and_promotion, castling_and_promotion.mirror()):
        written = [NOTATIONS[NOTATION].write_move(board, move) for move in board.legal_moves]
        answers = {tuple(TOKENIZER.encode(f"{CUE} {move}.").tokens[1:]) for move in written}
        assert len(answers) == len(written)
        assert all(token in VOCABULARY.written for answer in answers for token in answer)


def test_the_study_reads_a_reply_as_its_first_capture_or_else_its_first_candidate():
    rng = random.Random(SEED)
    chose_second = 0
    for board in replay(to_uci(probe_game(SEED, 0, 120))):
        reply = TOKENIZER.decode(TOKENIZER.encode(write_reply(board, rng)).ids)
        first, second = map(board.parse_san, reply.replace("?", "").split()[1:3])
        expected = second if board.is_capture(second) and not board.is_capture(first) else first
        assert recommended_move(reply, board) == expected
        chose_second += expected != first
    assert chose_second


def test_every_token_is_given_the_board_of_its_own_prompt(corpus):
    for row, node in np.ndindex(corpus.tokens.shape):
        text = TOKENIZER.decode(path_to(corpus, row, node))
        game, _, reply = text.removeprefix("Game:").partition("\n")
        board = chess.Board()
        for move in game.replace(".", "").split():
            board.push_san(move)
        expected = ["empty"] * 64
        for square, piece in board.piece_map().items():
            owner = "mine" if piece.color == board.turn else "yours"
            expected[square] = f"{owner}_{chess.piece_name(piece.piece_type)}"
        assert [CLASSES[state] for state in corpus.states[row, node]] == expected
        assert (corpus.next_tokens[row, node] != NO_TARGET) == bool(reply)
        if reply.endswith(":") and CUE not in reply:
            assert path_to(corpus, row, node) == TOKENIZER.encode(prompt_at(board)).ids


def test_the_packed_loss_is_that_of_the_finished_model_on_each_sequence_alone(corpus):
    torch.manual_seed(SEED)
    learner = Learner(VOCABULARY, RECIPE.training, 64, corpus.classes)
    with torch.no_grad():
        for weight in learner.parameters():
            weight.normal_(std=0.5)
        token_loss, state_loss = learner.losses(corpus, np.array([0]))
        model = learner.finished_model()
        logits, state_logits = [], []
        for node in range(corpus.tokens.shape[1]):
            output = model(torch.tensor([path_to(corpus, 0, node)]), output_hidden_states=True)
            logits.append(output.logits[0, -1])
            state_logits.append(learner.state_readout(output.hidden_states[1][0, -1]).view(-1, 64))
    next_tokens, states = torch.tensor(corpus.next_tokens[0]), torch.tensor(corpus.states[0])
    torch.testing.assert_close(token_loss, cross_entropy(torch.stack(logits), next_tokens.long()))
    torch.testing.assert_close(state_loss, cross_entropy(torch.stack(state_logits), states.long()))


def test_training_is_seeded_and_leaves_a_folder_that_the_study_loads(corpus, tmp_path):
    def trained(variant, name):
        training = Recipe.of(SECTION, variant, SEED).training
        losses = train(corpus, VOCABULARY, training, SEED, tmp_path / name, "cpu")
        return losses, AutoModelForCausalLM.from_pretrained(tmp_path / name).lm_head.weight

    board_losses, board = trained("board", "board")
    twin_losses, twin = trained("twin", "twin")
    assert torch.equal(trained("board", "again")[1], board)
    assert not torch.equal(twin, board)
    assert trained("untrained", "untrained")[0] == []
    assert twin_losses[0].next_token == board_losses[0].next_token
    assert board_losses[-1].next_token < 0.8 * board_losses[0].next_token
    assert board_losses[-1].state < 0.5 * board_losses[0].state

    # If these change on purpose, raise the version too, or stored weights will be reused wrongly.
    recorded = (
        2,
        "68e10f69293e457e65fe1097ebada026",
        pytest.approx(4.548, rel=0.02),
        pytest.approx(0.6803, rel=0.02),
    )
    last = board_losses[-1]
    found = STAGE.version, digest_of(corpus.tokens.tolist()), last.next_token, last.state
    assert found == recorded

    folder = tmp_path / "board"
    prompt = prompt_at(probe_game(SEED, 0, 9))
    assert Tokenizer(folder, chat_template=False).prompt(prompt) == TOKENIZER.encode(prompt).ids
    assert stop_tokens(folder) == {VOCABULARY.ids()[VOCABULARY.END]}
    assert len(LanguageModel(folder, device="cpu").blocks) == 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"reference": {"board_layer": 3}}, "below layers"),
        ({"reference": {"width": 36}}, "multiple of twice the heads"),
        ({"reference": {"replies_per_game": 41}}, "at most plies"),
        ({"models": {"twin": {"source": "reference:twins"}}}, "one of reference:board"),
        ({"models": {"twin": {"studies": ["chess", "spelling"]}}}, "studies"),
        ({"prompt": {"template": None}}, "reference:prompt"),
        ({"prompt": {"cue": "Answer:"}}, "prompt.cue"),
        ({"branching": {"max_ply": 41}}, "above reference.plies"),
    ],
)
def test_a_config_that_the_models_cannot_follow_is_refused(changes, message):
    with pytest.raises(UserError, match=message):
        tiny_graph(changes, "reference")


def test_rescaling_the_residual_stream_changes_no_probability(tiny, tmp_path):
    config = AutoConfig.from_pretrained(tiny("llama"), tie_word_embeddings=False)
    torch.manual_seed(SEED)
    model, tokens = AutoModelForCausalLM.from_config(config), torch.tensor([[5, 9, 14]])
    before = model(tokens, output_hidden_states=True)
    rescale_residual_stream(model, 1 / 12)
    model.save_pretrained(tmp_path)
    after = AutoModelForCausalLM.from_pretrained(tmp_path)(tokens, output_hidden_states=True)
    assert torch.allclose(after.logits, before.logits, atol=1e-4)
    assert torch.allclose(12 * after.hidden_states[1], before.hidden_states[1], atol=1e-4)


@pytest.mark.parametrize("variant", ["board", "untrained"])
def test_a_saved_models_embeddings_are_as_long_as_a_real_models(variant, tmp_path):
    Recipe.of(SECTION.model_copy(update={"steps": 2}), variant, SEED).train(tmp_path, "cpu")
    embeddings = AutoModelForCausalLM.from_pretrained(tmp_path).get_input_embeddings().weight
    assert embeddings.norm(dim=1).mean().item() == pytest.approx(EMBEDDING_LENGTH)


def test_a_setting_retrains_only_the_models_that_it_reaches():
    def retrained(**changes):
        changed = SECTION.model_copy(update=changes)
        variants = ("board", "twin", "untrained")
        return [v for v in variants if Recipe.of(changed, v, SEED) != Recipe.of(SECTION, v, SEED)]

    assert retrained(board_weight=1.0) == ["board"]
    assert retrained(steps=3) == ["board", "twin"]
    assert retrained(width=64) == ["board", "twin", "untrained"]


@pytest.mark.parametrize("shape", [(8, 20), (20, 8)])
def test_muon_keeps_singular_vectors_and_brings_singular_values_near_one(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(SEED))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    core = left.T @ orthogonalise(matrix) @ right.T
    assert torch.allclose(core, core.diag().diag(), atol=1e-4)
    assert torch.allclose(core.diag(), torch.ones(8), atol=0.35)
