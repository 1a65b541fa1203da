"""What the report's token lookup shows."""

from typing import Any

import numpy as np

from tokengeo.studies.spelling.analysis.grids import Grid
from tokengeo.studies.spelling.analysis.results import SpellingResults
from tokengeo.studies.spelling.switches import letter_name
from tokengeo.studies.spelling.tokens import LETTERS


def lookup(results: SpellingResults) -> dict[str, Any]:
    """What `lookup.json` holds. Each of a text's definitions follows its k and the letter said."""
    pushed = results.definitions[results.definitions["edit"].isin(["none", "pushback"])]
    by_text = pushed.drop_duplicates(["text", "amount"]).groupby("text", sort=False)
    return {
        "probe": _pushed_letters(results.grids["probe", "pushback"]),
        "prompt": _pushed_letters(results.grids["prompt", "pushback"]),
        "definitions": {
            text: rows[["amount", "said", "definition"]].to_numpy().tolist()
            for text, rows in by_text
        },
    }


def _pushed_letters(grid: Grid) -> dict[str, Any]:
    """By a token's text, one character for each k."""
    # The index -1, for no letter, finds the last name.
    names = np.array([*LETTERS, letter_name(-1)])
    letters = ["".join(row) for row in names[grid.predicted].tolist()]
    return {"k": grid.ks.tolist(), "letters": dict(zip(grid.tokens["text"], letters, strict=True))}
