"""The random games from which the probe pool is selected."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

import pandas as pd

from tokengeo.games.notation import to_uci
from tokengeo.games.random_games import probe_game
from tokengeo.progress import Progress
from tokengeo.stages.job import Job
from tokengeo.store.tables import write_table


def run(job: Job, *, seed: int, count: int, plies: int) -> None:
    progress = Progress("games played", count)
    games = []
    with ProcessPoolExecutor(job.threads) as pool:
        for moves in pool.map(partial(_moves, seed, plies), range(count), chunksize=100):
            games.append(moves)
            progress.advance()
    write_table(job.output("games"), pd.DataFrame({"game": range(count), "moves": games}))


def _moves(seed: int, plies: int, number: int) -> str:
    return to_uci(probe_game(seed, number, plies))
