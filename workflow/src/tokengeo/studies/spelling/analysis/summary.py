"""One model's spelling run in numbers. A figure that nothing supports is None."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from tokengeo.report.summaries import number, records
from tokengeo.studies.spelling.analysis.grids import SHOWN_K
from tokengeo.studies.spelling.analysis.meaning import commonest
from tokengeo.studies.spelling.analysis.results import SpellingResults

EXAMPLE_WORDS = 3


@dataclass(frozen=True)
class Setup:
    """How the model was prompted, so that `tokengeo spell` can do the same."""

    definition: str
    dtype: str
    first_letter: str
    limit: int  # tokens in a definition


def summarise(
    results: SpellingResults,
    tables: Mapping[str, pd.DataFrame],
    glitch_tokens: Sequence[str],
    setup: Setup,
) -> dict[str, Any]:
    """What `summary.json` holds. `tables` has the figures' tables, by name."""
    roman, distance = results.lexicon.roman_tokens(), results.lexicon.tokens["distance"]
    scores = tables["letter_scores"].groupby(["property", "probe", "tokens"], sort=False)
    said_right, presence = tables["confusion"]["said"], tables["presence_prompt"]
    curves = tables["pushback_curves"]
    first_switch = tables["first_switch"].groupby("method")["k"].mean()
    installed = tables["addition"].groupby(["edit", "amount"])["installed"].mean()
    words, definitions = results.edited_words, results.definitions
    word_counts = words.groupby("group")["token"].nunique()
    examples = words[words["token"].isin(words["token"].unique()[:EXAMPLE_WORDS])]
    unusual = definitions[definitions["group"].isin(["near centroid", "glitch"])]
    return {
        "shell": {
            "tokens": len(distance),
            "mean": number(distance.mean()),
            "min": number(distance.min()),
            "max": number(distance.max()),
            "centroid_norm": float(np.linalg.norm(results.lexicon.centroid)),
        },
        "roman_tokens": len(roman),
        "probe_accuracy": {rule: _accuracy(roman, rule) for rule in ("by_cosine", "by_logit")},
        "letter_scores": records(scores[["f1", "balanced_f1"]].mean().reset_index()),
        "nearest_tokens": records(tables["nearest_tokens"]),
        "prompt": {"tokens": len(said_right), "accuracy": number(said_right.mean())},
        "presence_prompt": {
            "tokens": len(presence),
            "accuracy": number((presence["says_yes"] == presence["present"]).mean()),
            "says_yes": number(presence["says_yes"].mean()),
        },
        "pushback": records(curves[curves["k"].isin([0, *SHOWN_K]) | curves["k"].isna()]),
        "switch_positions": records(tables["switch_positions"].query("moment == 'first switch'")),
        "mean_first_switch": {str(method): number(k) for method, k in first_switch.items()},
        "addition": records(installed.reset_index()),
        "defined_words": {str(group): int(count) for group, count in word_counts.items()},
        "example_definitions": records(examples[["text", "edit", "amount", "said", "definition"]]),
        "unusual_definitions": records(unusual[["group", "text", "distance", "definition"]]),
        "commonest_definitions": records(commonest(definitions)),
        "not_one_token": sorted(set(glitch_tokens) - set(results.lexicon.tokens["text"])),
        "setup": asdict(setup),
    }


def _accuracy(roman: pd.DataFrame, rule: str) -> dict[str, Any]:
    """The share of all-Roman tokens whose first letter one rule gets right."""
    right = roman[rule] == roman["first_letter"]
    return {"held_out": number(right[roman["held_out"]].mean()), "all": number(right.mean())}
