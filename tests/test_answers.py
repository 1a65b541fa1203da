import io
import json

import chess
import chess.pgn
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokengeo.games import recommended_move
from tokengeo.games.answers import read_answer
from tokengeo.games.notation import to_uci
from tokengeo.games.prompts import position_prompts
from tokengeo.games.random_games import branch_position
from tokengeo.games.significance import Answer, answer_of, compare

FIGURE_1 = (
    "1. h4 d6 2. Rh3 Be6 3. Re3 Bxa2 4. Rc3 a6 5. Rd3 b5 6. Rxd6 e6 7. Rxd8+ Kxd8 8. Nh3 Nh6 "
    "9. b4 Bd5 10. Ba3 Ra7 11. g3 Kd7 12. Nc3 Be7 13. Ra2 Be4 14. Nxb5 Bf5 15. Bb2 Re8 "
    "16. Nd6 a5 17. Nb7 Bg6 18. Be5 a4"
)
PAPER = chess.pgn.read_game(io.StringIO(FIGURE_1)).end().board()
# White can castle both ways, promote on a8, take on e5, and send either knight to d2.
BUSY = chess.Board("4k3/P7/8/4p3/3PN3/5N2/8/R3K2R w KQ - 0 30")


def san(text, board):
    move = recommended_move(text, board)
    return move and board.san(move)


def test_the_papers_figure_1():
    greedy = (
        "The best move for White is **19. b5**. This move maximizes the advantage of the passed "
        "pawn and puts Black under significant pressure."
    )
    branch = (
        "The best move for White is **19. Nc5**. This move maintains the initiative, puts pressure "
        "on Black’s position, and continues to improve the activity of White’s pieces."
    )
    assert (san(greedy, PAPER), san(branch, PAPER)) == ("b5", "Nc5+")
    assert position_prompts("{side}: {pgn}", to_uci(PAPER), [36]) == [f"white: {FIGURE_1}"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The best move is `Ng1`.", "Ng1"),
        ("Best move: 0-0!", "O-O"),
        ("I recommend O-O-O.", "O-O-O"),
        ("White should play 30. a8=Q, then Ra7.", "a8=Q+"),
        ("The best move is a7a8n", "a8=N"),
        ("The best move is Nf3-g5#?!", "Nfg5"),
        ("Final answer: ♘xe5", "Nxe5"),
        (r"So we get \boxed{\text{dxe5}}", "dxe5"),
        ("The best move is d5. <answer>e1g1</answer>", "O-O"),
        ("The best move is knight to h4.", "Nh4"),
        ("The best move is to move the pawn from d4 to d5.", "d5"),
        ("The best move is to castle kingside.", "O-O"),
        ("The best move is to win the pawn with Nxe5.", "Nxe5"),
        ("### Best Move\n**30. Rh8+**", "Rh8+"),
        ("The best move for White in this position is:\n\n**30. d5**", "d5"),
        ("The best move is d5. On reflection, the best move is Nxe5.", "Nxe5"),
        ("The best move is 30. Rh8+ Kd7 31. a8=Q. Nxe5 is weaker.", "Rh8+"),
        ("Nh4 is slow. Therefore, **d5** is the best move.", "d5"),
        ("The best move is d5. If Black is careless, the best move is Rh8+.", "d5"),
        ("The best move is d5. Black's best reply is Kd7.", "d5"),
        ("The best move is d5. The best move for Black is Kd7.", "d5"),
        ("The best move is d5. The second best move is Nh4.", "d5"),
        ("I recommend d5. This is the best move because it is safe.", "d5"),
        ("After careful analysis, the best move is d5.", "d5"),
        ("<think>The best move is Nh4.</think>d5", "d5"),
        ("30. d5", "d5"),
    ],
)
def test_recommendations(text, expected):
    assert san(text, BUSY) == expected


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("", "missing"),
        ("White could try d5 or Nh4. It is unclear.", "missing"),
        ("The best move is hard to find. Nh4 loses time.", "missing"),
        ("The best move is not d5.", "missing"),
        ("The best move is --", "missing"),
        ("The best move is to push the d5-pawn.", "missing"),
        ("The best move is Qh5. Also d5 is playable.", "illegal"),
        ("The best move is d5. No: the best move is Bb5.", "illegal"),
        ("The best move is e5.", "illegal"),
        ("The best move is d5. <answer>e2e4</answer>", "illegal"),
        ("The best move is Nd2.", "ambiguous"),
        ("The best move is a8.", "ambiguous"),
        ("The best move is d5 or Nh4.", "ambiguous"),
        ("Either d5 or Nh4 is the best move.", "ambiguous"),
    ],
)
def test_no_other_move_stands_in(text, status):
    assert read_answer(text, BUSY) == (status, None)


def test_real_tagged_answers(shared_data):
    for line in (shared_data / "answers/tagged_answers.jsonl").read_text().splitlines():
        case = json.loads(line)
        move = recommended_move(case["response"], chess.Board(case["fen"]))
        expected = case["tagged_answer"] if case["tagged_answer_is_legal_uci"] else None
        assert (move and move.uci()) == expected


@given(st.integers(0, 10**6))
def test_every_legal_move_is_read_back(number):
    board = branch_position(0, number, 1, 120)
    for move in board.legal_moves:
        for text in (board.variation_san([move]), board.lan(move), move.uci()):
            assert recommended_move(f"The best move is **{text}**.", board) == move


@given(st.text())
def test_any_text_gives_a_legal_move_or_none(text):
    assert recommended_move(f"The best move is {text}", BUSY) in [None, *BUSY.legal_moves]


def test_like_is_compared_with_like():
    parsed, unparsed = Answer("parsed", "d4d5", "e1g1"), Answer("missing", None, "e1g1")
    assert compare(parsed, unparsed) == ("forced", "e1g1", "e1g1")
    assert not compare(parsed, unparsed).differs
    assert compare(parsed, parsed._replace(parsed="f3h4")).differs
    assert not compare(parsed._replace(forced=None), unparsed._replace(forced=None)).differs


def test_a_cut_off_completion_has_no_final_recommendation():
    assert answer_of("The best move is d5. But", "length", "e1g1", BUSY) == (
        "cut_off",
        None,
        "e1g1",
    )
