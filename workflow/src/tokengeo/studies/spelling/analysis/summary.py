"""One model's spelling run in numbers. A figure that nothing supports is None."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tokengeo.report.summaries import number, records
from tokengeo.studies.spelling.analysis.grids import SHOWN_K
from tokengeo.studies.spelling.analysis.meaning import commonest
from tokengeo.studies.spelling.analysis.results import SpellingResults

EXAMPLE_WORDS = 3
Rows = list[dict[str, Any]]  # a small table, which the page shows as it is


@dataclass(frozen=True)
class Setup:
    """How the model was prompted, so that `tokengeo spell` can do the same."""

    definition: str
    dtype: str
    first_letter: str
    limit: int  # tokens in a definition


@dataclass(frozen=True)
class Shell:
    """The embeddings' distances to their centroid."""

    tokens: int
    mean: float | None
    min: float | None
    max: float | None
    centroid_norm: float

    @classmethod
    def of(cls, results: SpellingResults) -> "Shell":
        distance = results.lexicon.tokens["distance"]
        return cls(
            tokens=len(distance),
            mean=number(distance.mean()),
            min=number(distance.min()),
            max=number(distance.max()),
            centroid_norm=float(np.linalg.norm(results.lexicon.centroid)),
        )


@dataclass(frozen=True)
class ProbeAccuracy:
    """The share of all-Roman tokens whose first letter one rule gets right."""

    held_out: float | None
    all: float | None

    @classmethod
    def of(cls, roman: pd.DataFrame, rule: str) -> "ProbeAccuracy":
        right = roman[rule] == roman["first_letter"]
        return cls(number(right[roman["held_out"]].mean()), number(right.mean()))


@dataclass(frozen=True)
class PromptAccuracy:
    """How many tokens a prompt was tried on, and the share that it got right."""

    tokens: int
    accuracy: float | None


@dataclass(frozen=True)
class PresenceAccuracy(PromptAccuracy):
    """The same for the yes/no prompt, with the share of its answers that are yes."""

    says_yes: float | None


@dataclass(frozen=True)
class Summary:
    """What `summary.json` holds."""

    shell: Shell
    roman_tokens: int
    probe_accuracy: Mapping[str, ProbeAccuracy]  # by rule
    letter_scores: Rows
    nearest_tokens: Rows
    prompt: PromptAccuracy
    presence_prompt: PresenceAccuracy
    pushback: Rows
    switch_positions: Rows
    mean_first_switch: Mapping[str, float | None]  # by method
    addition: Rows
    defined_words: Mapping[str, int]  # by group
    example_definitions: Rows
    unusual_definitions: Rows
    commonest_definitions: Rows
    not_one_token: list[str]  # of the glitch tokens
    setup: Setup


def summarise(
    results: SpellingResults,
    tables: Mapping[str, pd.DataFrame],
    glitch_tokens: Sequence[str],
    setup: Setup,
) -> Summary:
    """`tables` has the figures' tables, by name."""
    roman = results.lexicon.roman_tokens()
    scores = tables["letter_scores"].groupby(["property", "probe", "tokens"], sort=False)
    said_right, presence = tables["confusion"]["said"], tables["presence_prompt"]
    curves = tables["pushback_curves"]
    first_switch = tables["first_switch"].groupby("method")["k"].mean()
    installed = tables["addition"].groupby(["edit", "amount"])["installed"].mean()
    words, definitions = results.edited_words, results.definitions
    word_counts = words.groupby("group")["token"].nunique()
    examples = words[words["token"].isin(words["token"].unique()[:EXAMPLE_WORDS])]
    unusual = definitions[definitions["group"].isin(["near centroid", "glitch"])]
    return Summary(
        shell=Shell.of(results),
        roman_tokens=len(roman),
        probe_accuracy={rule: ProbeAccuracy.of(roman, rule) for rule in ("by_cosine", "by_logit")},
        letter_scores=records(scores[["f1", "balanced_f1"]].mean().reset_index()),
        nearest_tokens=records(tables["nearest_tokens"]),
        prompt=PromptAccuracy(len(said_right), number(said_right.mean())),
        presence_prompt=PresenceAccuracy(
            tokens=len(presence),
            accuracy=number((presence["says_yes"] == presence["present"]).mean()),
            says_yes=number(presence["says_yes"].mean()),
        ),
        pushback=records(curves[curves["k"].isin([0, *SHOWN_K]) | curves["k"].isna()]),
        switch_positions=records(tables["switch_positions"].query("moment == 'first switch'")),
        mean_first_switch={str(method): number(k) for method, k in first_switch.items()},
        addition=records(installed.reset_index()),
        defined_words={str(group): int(count) for group, count in word_counts.items()},
        example_definitions=records(examples[["text", "edit", "amount", "said", "definition"]]),
        unusual_definitions=records(unusual[["group", "text", "distance", "definition"]]),
        commonest_definitions=records(commonest(definitions)),
        not_one_token=sorted(set(glitch_tokens) - set(results.lexicon.tokens["text"])),
        setup=setup,
    )
