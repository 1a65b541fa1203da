"""Whether each answer reader's time is linear in the text, on texts that repeat themselves.

./run python benchmarks/read_answers.py

It fails if four times the text takes over eight times as long; a quadratic reader takes sixteen.
"""

import gc
import random
import sys
import time
from collections.abc import Callable
from functools import partial

import chess

from tokengeo.games import recommended_move
from tokengeo.notebook import final_answer

SHORT, LONG = 20_000, 80_000
MOVE_UNITS = [
    *"_* \n([{<.1-#\\'é♘",
    "\u0323\u0301",
    "a1",
    "1. ",
    "Nf3 ",
    "Nf3\n",
    "- e4\n",
    "e4 or ",
    "knight to ",
    "best move ",
    "best move for ",
    "I will ",
    "The best move is ",
    "The best move is Nf3. ",
    "the best move is Nf3 ",
    "Nf3 is good. ",
    "e4 fails. ",
    "after e4 ",
    "<think>",
    "</think>",
    "<answer>",
    "\\boxed{",
    "\\boxed{{}",
    "<|",
]
MOVE_OPENINGS = ["", "The best move is ", "<answer>e4</answer> Nf3 "]
ANSWER_UNITS = [
    *"1 \na*$?é万",
    "1,",
    "1 + ",
    "1 = 2. ",
    "1 aa",
    "So 1. ",
    "answer is ",
    "The answer is not it. ",
    "答案是",
    '"answer": ',
    "\\boxed{",
    "\\boxed{1}, ",
    "\\boxed{}",
    "A) ",
    "A\n",
    "(A) or ",
    "wait ",
    "\nQuestion: 1?",
    "Why?\nA: ",
    "<think>",
]
ANSWER_OPENINGS = ["", "The answer is 1. ", "The answer is B. "]
Reader = Callable[[str], object]
READERS: dict[str, tuple[Reader, list[str], list[str]]] = {
    "move": (partial(recommended_move, board=chess.Board()), MOVE_OPENINGS, MOVE_UNITS),
    **{
        rule: (partial(final_answer, rule=rule), ANSWER_OPENINGS, ANSWER_UNITS)
        for rule in ("number", "choice", "math")
    },
}


def seconds(read: Reader, opening: str, unit: str, length: int) -> float:
    text = opening + unit * (length // len(unit)) + "x"
    start = time.process_time()
    read(text)
    return time.process_time() - start


def repeated(openings: list[str], units: list[str]) -> list[tuple[str, str]]:
    chance = random.Random(0)
    mixtures = ["".join(chance.choices(units, k=3)) for _ in range(30)]
    texts = [(opening, unit) for opening in openings for unit in units]
    return texts + [(chance.choice(openings), unit) for unit in mixtures]


if __name__ == "__main__":
    final_answer(r"\boxed{x}", "math")  # so that no time includes importing SymPy
    gc.disable()  # with SymPy loaded, one collection takes longer than most readings
    print(f"| Rule | Text | {SHORT:,} characters (s) | {LONG:,} characters (s) |")
    print("|---|---|---|---|")
    too_slow = []
    for rule, (read, openings, units) in READERS.items():
        rows = [
            (seconds(read, *text, LONG), seconds(read, *text, SHORT), text)
            for text in repeated(openings, units)
        ]
        for long, short, text in sorted(rows, reverse=True)[:3]:
            print(f"| `{rule}` | `{text}` | {short:.3f} | {long:.3f} |")
        # The allowance is for noise in times of a few milliseconds.
        too_slow += [(rule, text) for long, short, text in rows if long > 8 * short + 0.05]
    sys.exit(f"Not linear: {too_slow}" if too_slow else 0)
