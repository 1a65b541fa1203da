"""Stockfish's scores for both moves of every significant swap."""

import pyarrow as pa

from tokengeo.games.engine import engine_version, score_last_moves
from tokengeo.games.stockfish import ensure_stockfish
from tokengeo.stages.job import Job
from tokengeo.store.files import write_record
from tokengeo.store.tables import read_table, read_tables, write_rows

SIDES = ("greedy", "branch")
SCHEMA = pa.schema(
    {
        "game": pa.int64(),
        "step": pa.int64(),
        "greedy_centipawns": pa.int64(),
        "greedy_mate": pa.bool_(),
        "branch_centipawns": pa.int64(),
        "branch_mate": pa.bool_(),
    }
)


def run(job: Job, *, path: str | None, nodes: int) -> None:
    engine = ensure_stockfish(path)
    history = read_tables(job.inputs["games"]).set_index("game")["moves"]
    answers = read_table(job.input("answers"))
    swaps = answers[answers["significant"]].to_dict("records")
    unique = sorted({(swap["game"], swap[f"{side}_move"]) for swap in swaps for side in SIDES})
    games = [f"{history[game]} {move}" for game, move in unique]
    scores = dict(zip(unique, score_last_moves(engine, games, nodes, job.threads), strict=True))
    rows = []
    for swap in swaps:
        row = {"game": swap["game"], "step": swap["step"]}
        for side in SIDES:
            score = scores[swap["game"], swap[f"{side}_move"]]
            row |= {f"{side}_centipawns": score.centipawns, f"{side}_mate": score.mate}
        rows.append(row)
    write_rows(job.output("evals"), rows, SCHEMA)
    write_record(job.output("engine"), {"version": engine_version(engine), "nodes": nodes})
