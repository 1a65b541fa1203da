import io
import json
import re
from dataclasses import replace
from pathlib import Path

import chess
import chess.pgn
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokengeo.forks.comparison import Answer, Comparison, Grader
from tokengeo.forks.thinking import without_thinking
from tokengeo.games import recommended_move
from tokengeo.moves.answers import read_answer
from tokengeo.report.rendering import environment
from tokengeo.studies.chess.analysis.summary import Swaps
from tokengeo.studies.chess.games.notation import to_uci
from tokengeo.studies.chess.games.prompts import position_prompts
from tokengeo.studies.chess.games.random_games import branch_position
from tokengeo.studies.chess.task import ChessTask, Position
from tokengeo.studies.registry import SECTIONS

FIGURE_1 = (
    "1. h4 d6 2. Rh3 Be6 3. Re3 Bxa2 4. Rc3 a6 5. Rd3 b5 6. Rxd6 e6 7. Rxd8+ Kxd8 8. Nh3 Nh6 "
    "9. b4 Bd5 10. Ba3 Ra7 11. g3 Kd7 12. Nc3 Be7 13. Ra2 Be4 14. Nxb5 Bf5 15. Bb2 Re8 "
    "16. Nd6 a5 17. Nb7 Bg6 18. Be5 a4"
)
PAPER = chess.pgn.read_game(io.StringIO(FIGURE_1)).end().board()
# White can castle both ways, promote on a8, take on e5, and send either knight to d2.
BUSY = chess.Board("4k3/P7/8/4p3/3PN3/5N2/8/R3K2R w KQ - 0 30")
GRADER = Grader(ChessTask(template="{moves}", cue=" Answer:"), Position("", BUSY), use_forced=True)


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


@pytest.mark.parametrize(
    "ending",
    [
        "Everything points to Nh4.",
        "Not d5 but Nh4.",
        "Rejecting d5 and Rh8+, I end up with Nh4.",
        "Translating this into coordinates gives f3h4.",
        '{"reasoning": "Better than d5.", "move": "f3h4"}',
        "[MOVE] f3h4 [/MOVE]",
        "Der beste Zug ist Nh4.",
    ],
)
@pytest.mark.parametrize(
    "analysis",
    [
        "The position is rich.",
        "At first glance the best move is Nxe5. Let me count the defenders.",
        "Nxe5 would be the best move if it won a piece. It wins a pawn.",
        "Nxe5 looks like the strongest move, but it is slow.",
    ],
)
def test_the_move_that_ends_an_answer_is_its_move(analysis, ending):
    assert san(f"{analysis}\n\n{ending}", BUSY) == "Nh4"


@pytest.mark.parametrize(
    "ending",
    [
        "I would never play Nh4.",
        "The losing move is Nh4.",
        "The idea is Nh4.",
        "If Black moves the king, I have Nh4.",
        "Black is hoping for Nh4.",
        "Other moves are Rh8+, Nxe5 and Nh4.",
        "Option 2: Nh4",
        "What about Nh4?",
    ],
)
def test_an_ending_that_is_marked_as_something_else_is_not_the_move(ending):
    assert san(ending, BUSY) is None
    assert san(f"The best move is d5.\n\n{ending}", BUSY) == "d5"


@pytest.mark.parametrize(
    "ending", ["I can't see anything better than Nh4.", "If you want a quiet game, go for Nh4."]
)
def test_a_hedged_ending_counts_only_if_no_other_move_was_praised(ending):
    assert san(f"The position is rich.\n\n{ending}", BUSY) == "Nh4"
    assert san(f"Nxe5 is a good move.\n\n{ending}", BUSY) is None


def test_a_closing_square_is_a_move_only_if_the_pawns_move_came_up():
    assert san("The candidates are d5 and Nh4.\n\nEverything points to d5.", BUSY) == "d5"
    assert san("Everything revolves around d5.", BUSY) is None


def test_real_tagged_answers(shared_data):
    for line in (shared_data / "answers/tagged_answers.jsonl").read_text().splitlines():
        case = json.loads(line)
        move = recommended_move(case["response"], chess.Board(case["fen"]))
        expected = case["tagged_answer"] if case["tagged_answer_is_legal_uci"] else None
        assert (move and move.uci()) == expected


def test_model_labelled_answers():
    lines = (Path(__file__).parent / "data/chess_answers.txt").read_text("utf-8").splitlines()
    misread = []
    for label, text in (line.split(" ", 1) for line in lines if not line.startswith("#")):
        if label == "@":
            board = chess.Board(text)
            continue
        expected = None if label == "-" else board.parse_san(label)
        if recommended_move(text.replace("⏎", "\n"), board) != expected:
            misread.append(text)
    assert len(lines) > 400
    assert misread == []


def test_known_kinds_of_fault(shared_data):
    for line in (shared_data / "failing/answers.jsonl").read_text().splitlines():
        case = json.loads(line)
        assert san(case["text"], chess.Board(case["fen"])) == case["expected"], case["text"]


@pytest.mark.parametrize(
    "closing",
    [
        "{san}",
        "**{numbered}**",
        "MOVE: {uci}",
        "Final Answer: {san}",
        "### Best Move:\n**{numbered}**\n\nThis keeps the position under control.",
        "Therefore, the best move would be {san}.",
        "All things considered, {numbered} is the strongest option.",
        "Given the position, I will play {san}.",
        "Let's go with `{uci}`.",
        "The most reliable move is {san}.",
        "So here is what I am doing: {san}",
    ],
)
def test_a_closing_outranks_real_analysis(shared_data, closing):
    """The closing names a move of its own, so nothing in the analysis can give it away."""
    for line in (shared_data / "answers/tagged_answers.jsonl").read_text().splitlines():
        case = json.loads(line)
        board = chess.Board(case["fen"])
        analysis = re.sub(r"<answer>.*?</answer>|</?think>|</?answer>", "", case["response"])
        analysis = analysis[-1500:]
        move = min(board.legal_moves, key=chess.Move.uci)
        forms = {"san": board.san(move), "uci": move.uci(), "numbered": board.variation_san([move])}
        assert recommended_move(f"{analysis}\n\n{closing.format(**forms)}", board) == move
        assert recommended_move(f"{analysis}\n\nFinal Answer: Ka1-h8", board) is None


@pytest.mark.parametrize(
    ("completion", "said"),
    [
        ("12", "12"),
        ("<think>11</think>\n12<|im_end|>", "12"),
        ("11</think>12<｜end▁of▁sentence｜>", "12"),
        ("<think>10</think>11</think>12", "12"),
        ("<think>11</think>12<think></think>", "12"),
        ("[THINK]11[/THINK]12</s>", "12"),
        ("<seed:think>11</seed:think>12", "12"),
        ("<|begin_of_thought|>11<|end_of_thought|><|begin_of_solution|>12", "12"),
        ("<|START_THINKING|>11<|END_THINKING|><|START_RESPONSE|>12", "12"),
        ("<|channel|>analysis<|message|>11<|end|><|channel|>final<|message|>12<|return|>", "12"),
        ("analysisWe get 11.assistantfinal12", "12"),
        ("<|channel>thought\n11<channel|>12<turn|>", "12"),
        ("Here is my thought process: 11. Here is my response: 12", "12"),
        ("Analysis gives 12", "Analysis gives 12"),
        ("<think>11", ""),
        ("12<think>or 11", ""),
        ("<|channel|>analysis<|message|>11", ""),
        ("<think>11 <answer>12</answer>", "<answer>12</answer>"),
    ],
)
def test_thinking_is_set_aside(completion, said):
    assert without_thinking(completion) == said


@given(st.integers(0, 10**6))
def test_every_legal_move_is_read_back(number):
    board = branch_position(0, number, 1, 120)
    for move in board.legal_moves:
        for text in (board.variation_san([move]), board.lan(move), move.uci()):
            assert recommended_move(f"The best move is **{text}**.", board) == move


@given(st.text())
def test_any_text_gives_a_legal_move_or_none(text):
    assert recommended_move(f"The best move is {text}", BUSY) in [None, *BUSY.legal_moves]


PIECES_OF_ANSWERS = [
    *"\n .,:()•§¤İſ",
    *["d5", "30. ", "2. ", "Nh4", "castle", "kİng to d1", "or ", "the best move is ", " is best"],
    *["Final answer:", "I'll play that", "Wait, ", "<answer>", "</answer>", "\\boxed{", "}", "- "],
]


@given(st.lists(st.sampled_from(PIECES_OF_ANSWERS), max_size=30))
def test_any_jumble_of_phrases_gives_a_legal_move_or_none(pieces):
    assert recommended_move("".join(pieces), BUSY) in [None, *BUSY.legal_moves]


def test_the_report_gives_the_share_of_parsed_moves_that_are_also_forced():
    texts = ["d5", "d5", "Nh4", "Hard to say.", "d5"]
    finishes = ["stop", "stop", "stop", "stop", "length"]
    branches = [GRADER.answer(*line, "d4d5") for line in zip(texts, finishes, strict=True)]
    agreements = [GRADER.agrees_when_forced(branch) for branch in branches]
    assert agreements == [True, True, False, None, None]
    agreement = {"readable": 3, "agree": agreements.count(True)}
    answers = pd.DataFrame({"branch_status": [branch.status for branch in branches]}).assign(
        game=0, basis="parsed", significant=False, cut_off=False, noise_checked=0, noise_changed=0
    )
    geometry = answers.assign(top_pair_agrees=True, degenerate=False, used=True)
    no_shift = {"count": 0, "mean": None, "sd": None}
    summary = {
        "swaps": Swaps.of(answers, geometry, agreement),
        "evaluation_shift": {"with_mates": no_shift, "without_mates": no_shift, "zeros": 0},
        "shift_by_moves": {},
        "layer": 1,
        "probes": {},
        "couplings": {},
    }
    template = environment(SECTIONS).get_template("chess/summary.html.jinja")
    page = template.render(summary=summary, study={"name": "chess"})
    assert "forced move is the same2 of 3 (66.7%)" in re.sub("<[^>]+>", "", page)


def test_like_is_compared_with_like():
    parsed, unparsed = Answer("parsed", "d4d5", "e1g1"), Answer("missing", None, "e1g1")
    compare = GRADER.compare
    assert compare(parsed, unparsed) == Comparison("forced", "e1g1", "e1g1", False)
    assert compare(parsed, replace(parsed, parsed="f3h4")).differs
    assert compare(replace(parsed, forced=None), replace(unparsed, forced=None)).differs is None


def test_a_cut_off_completion_has_no_final_recommendation():
    answer = GRADER.answer("The best move is d5. But", "length", "e1g1")
    assert answer == Answer("cut_off", None, "e1g1")
