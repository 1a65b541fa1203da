"""A run of the tiny config as if its models wrote prose: moves that parse, mates and markup.

Only the completions' texts are replaced. The reader, Stockfish and all later stages are real.
"""

import chess

from tokengeo.report.summaries import records
from tokengeo.store.tables import read_table, write_table
from tokengeo.studies.chess.outputs import FORKS, POSITIONS

MARKUP = "</script><img src=x onerror=alert(1)> <b>bold</b>"
MATE = "Qxf2#"  # Black is to move in each game, and has this move in the first two
GAMES = [
    "1. e3 e5 2. a3 Bc5 3. e4 Qh4 4. a4 Qxf2# 0-1",
    "1. h3 e5 2. b3 Bc5 3. e4 Qf6 4. b4 Qxf2# 0-1",
    "1. d4 d5 2. c4 e6 3. Nc3 Nf6 4. Bg5 Be7 *",
    "1. e4 c5 2. Nf3 d6 3. d4 cxd4 4. Nxd4 Nf6 *",
]
UNREADABLE_GAME = 3  # its texts name no move, so its moves are forced
CHANGES = {"branching": {"pgn": "games.pgn", "min_ply": 7, "max_ply": 7}}


def run_with_written_answers(workspace):
    (workspace.folder / "games.pgn").write_text("\n\n".join(GAMES))
    workspace.run("report_page", changes=CHANGES, on_computed=rewrite_texts)


def rewrite_texts(order, outputs):
    """Before the job's receipt is written, or the edit would count as damage."""
    if not order.name.startswith("shard_completions"):
        return
    path_of = outputs.__getitem__
    (positions,) = (file for file in order.inputs if file.declared == POSITIONS)
    fens = read_table(positions.location(order.folder)).set_index("game")["fen"]
    greedy, swaps = (records(read_table(path_of(t))) for t in (FORKS.greedy, FORKS.swaps))
    for row in greedy:
        steps = range(len(row["pieces"]))
        row["pieces"] = [["\n", MARKUP, f" word{step}"][step % 3] for step in steps]
        row["runner_up_pieces"] = [[" ", "\n\n", MARKUP][step % 3] for step in steps]
        finish(row, "".join(row["pieces"]), fens, choice=0)
    by_game = {row["game"]: row for row in greedy}
    for row in swaps:
        own, step = by_game[row["game"]], row["step"]
        start = "".join(own["pieces"][:step]) + own["runner_up_pieces"][step]
        finish(row, f"{start} otherwise", fens, choice=step + 1)
    write_table(path_of(FORKS.greedy), FORKS.greedy, greedy)
    write_table(path_of(FORKS.swaps), FORKS.swaps, swaps)


def finish(row, text, fens, choice):
    """End the text in a move. Choice 0 is the mate, where there is one."""
    board = chess.Board(fens[row["game"]])
    moves = sorted((board.san(move) for move in board.legal_moves), key=lambda san: san != MATE)
    ending = "" if row["game"] == UNREADABLE_GAME else f"\nFinal answer: {moves[choice]}"
    row.update(text=text + ending, finish="stop")
