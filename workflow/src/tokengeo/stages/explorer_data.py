"""What the report's explorer shows of one model's chess run, and the example of figure 1."""

from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Any

import chess
import numpy as np
import pandas as pd

from tokengeo.stages.job import Job
from tokengeo.store.arrays import Arrays
from tokengeo.store.files import write_record
from tokengeo.store.tables import read_table, read_tables, write_table

SHOWN_WORDS = 120


def run(job: Job, *, rows: str) -> None:
    vectors = read_table(job.input("vectors"))
    answers = read_table(job.input("answers"))
    shown = answers[answers["significant"]].merge(read_table(job.input("evals")))
    drawn = (
        vectors[["game", "step"]].drop_duplicates() if len(vectors) else shown[["game", "step"]][:1]
    )
    columns = ["game", "step", "text", "p1", "p2"]
    texts = pd.concat([read_table(path, columns).merge(drawn) for path in job.inputs["swaps"]])
    points = texts.merge(shown)
    fens = read_tables(job.inputs["games"]).set_index("game")["fen"]

    games = {}
    for path, store in zip(
        job.inputs["greedy"], map(Arrays, job.inputs["activations"]), strict=True
    ):
        volumes = pd.Series(store[f"{rows}_volume"], store["step_game"])
        greedy = read_table(path).set_index("game")
        for game in sorted(set(points["game"]) & set(greedy.index)):
            line = {name: greedy[name][game] for name in greedy.columns}
            games[str(game)] = {
                "fen": fens[game],
                "text": line["text"],
                "pieces": list(line["pieces"]),
                "others": list(line["runner_up_pieces"]),
                "blurriness": _rounded(
                    4 * line["p1"] * line["p2"] * volumes.loc[[game]].to_numpy()
                ),
                "significant": shown.loc[shown["game"] == game, "step"].tolist(),
            }

    lines = points.to_dict("records")
    for line in lines:
        board = chess.Board(fens[line["game"]])
        line["san"] = [
            board.san(chess.Move.from_uci(line[f"{side}_move"])) for side in ("greedy", "branch")
        ]
    index = {(line["game"], line["step"]): i for i, line in enumerate(lines)}
    modes = {
        str(mode): {
            "point": [index[key] for key in zip(part["game"], part["step"], strict=True)],
            **{name: _rounded(part[name]) for name in ("pc1", "pc2", "pc3")},
            "residual": part["residual"].tolist(),
            "labels": [list(labels) for labels in part["best_labels"]],
            "couplings": [_rounded(values) for values in part["best_couplings"]],
        }
        for mode, part in vectors.groupby("charge_mode", sort=False)
    }
    write_record(job.output("explorer"), {"games": games, "points": lines, "modes": modes})
    write_table(job.output("text_diff"), _example_diff(lines, games))


def _rounded(values: Iterable[float]) -> list[float]:
    return [float(f"{value:.4g}") for value in values]


def _example_diff(points: list[dict[Any, Any]], games: dict[str, Any]) -> pd.DataFrame:
    """The significant swap with the likeliest runner-up, word by word."""
    words = []
    if points:
        point = points[int(np.argmax([point["p2"] for point in points]))]
        first, second = games[str(point["game"])]["text"].split(), point["text"].split()
        for kind, i, j, k, m in SequenceMatcher(None, first, second, autojunk=False).get_opcodes():
            words += [("both" if kind == "equal" else "greedy", word) for word in first[i:j]]
            words += [("branch", word) for word in second[k:m] if kind != "equal"]
        start = max(0, next((i for i, (side, _) in enumerate(words) if side != "both"), 0) - 20)
        words = words[start : start + SHOWN_WORDS]
        words += [
            (side, f"[{san}]") for side, san in zip(("greedy", "branch"), point["san"], strict=True)
        ]
    return pd.DataFrame(words, columns=["side", "word"], dtype=str)
