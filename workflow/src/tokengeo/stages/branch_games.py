"""One shard of the positions that the swap search starts from."""

import pandas as pd

from tokengeo.games.notation import to_uci
from tokengeo.games.random_games import branch_position
from tokengeo.stages.job import Job
from tokengeo.store.tables import write_table


def run(job: Job, *, seed: int, start: int, stop: int, min_ply: int, max_ply: int) -> None:
    boards = {game: branch_position(seed, game, min_ply, max_ply) for game in range(start, stop)}
    rows = [
        {"game": game, "ply": board.ply(), "fen": board.fen(), "moves": to_uci(board)}
        for game, board in boards.items()
    ]
    write_table(job.output("games"), pd.DataFrame(rows))
