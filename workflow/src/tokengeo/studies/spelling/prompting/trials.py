"""Which tokens get which edits."""

import random
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from tokengeo.randomness import Stream, generator
from tokengeo.studies.spelling.edits import ADDITIONS, PUSHBACKS, TO_BOUNDARY, other_letters
from tokengeo.studies.spelling.probing.properties import first_phonemes
from tokengeo.studies.spelling.switches import first_switches, prompt_grid
from tokengeo.studies.spelling.tokens import LETTERS, letter_indices

COLUMNS = ["token", "edit", "amount", "letter"]
LETTERS_ADDED = 3


@dataclass(frozen=True)
class LetterSamples:
    """How many tokens each experiment of `letter_prompts` takes."""

    first_letter: int
    presence: int
    pushback: int
    addition: int


def sample(tokens: pd.DataFrame, templates: Iterable[str], seed: int) -> pd.DataFrame:
    """The all-Roman tokens in a seeded order, without those quoted in the prompts' examples.

    Each experiment takes the first so many, so a smaller sample lies within a larger one.
    """
    quoted = {word.lower() for text in templates for word in re.findall(r'" ?([A-Za-z]+)"', text)}
    eligible = tokens[tokens["roman"] & ~tokens["word"].isin(quoted)]
    return eligible.iloc[generator(seed, Stream.TOKEN_SAMPLE).permutation(len(eligible))]


def _own_letters(tokens: pd.DataFrame) -> list[tuple[int, str]]:
    return list(zip(tokens["token"], tokens["first_letter"], strict=True))


def letter_trials(
    ordered: pd.DataFrame,
    samples: LetterSamples,
    ks: Sequence[float],
    sizes: Sequence[float],
    seed: int,
) -> pd.DataFrame:
    """The first tokens of `ordered`: unedited, pushed back, and with other letters added."""
    unedited = max(samples.first_letter, samples.pushback, samples.addition)
    rows = [(token, "none", 0.0, own) for token, own in _own_letters(ordered[:unedited])]
    for token, own in _own_letters(ordered[: samples.pushback]):
        rows += [(token, edit, k, own) for edit in PUSHBACKS for k in ks]
        rows += [(token, edit, 1.0, own) for edit in ("leace", *TO_BOUNDARY)]
    for token, own in _own_letters(ordered[: samples.addition]):
        for letter in other_letters(seed, token, own, LETTERS_ADDED):
            rows += [(token, edit, size, letter) for edit in ADDITIONS for size in sizes]
    return pd.DataFrame(rows, columns=COLUMNS)


def presence_trials(ordered: pd.DataFrame, count: int, seed: int) -> pd.DataFrame:
    """Every other token is asked about a letter that it holds, so that chance is one half."""
    rows: list[tuple[int, str, bool]] = []
    for token, word in ordered[["token", "word"]][:count].to_numpy():
        held = set(word.upper())
        absent = set(LETTERS) - held
        present = len(rows) % 2 == 0 or not absent
        choices = sorted(held if present else absent)
        rows.append((token, random.Random(f"{seed}/presence/{token}").choice(choices), present))
    return pd.DataFrame(rows, columns=["token", "letter", "present"])


def words_to_define(letters: pd.DataFrame, count: int, seed: int) -> pd.DataFrame:
    """Whole words whose first switch is to their second letter, then, if too few, other tokens.

    CMUdict stands in for the post's own reading of what a whole word is.
    """
    tokens, predicted, ks = prompt_grid(letters, "pushback")
    switched = first_switches(tokens, predicted, ks).dropna(subset=["k"])
    switched = switched[switched["word"].str.len() > 1]
    second_letter = letter_indices(switched["word"].str[1].str.upper())
    to_second = switched.loc[switched["predicted"] == second_letter, "token"]

    in_dictionary = tokens["word"].isin(first_phonemes())
    tokens["whole_word"] = tokens["text"].str.fullmatch(" [a-z]{3,}") & in_dictionary
    tokens["as_in_post"] = tokens["whole_word"] & tokens["token"].isin(to_second)
    shuffled = tokens.iloc[generator(seed, Stream.WORDS_TO_DEFINE).permutation(len(tokens))]
    best_first = shuffled.sort_values(["as_in_post", "whole_word"], ascending=False, kind="stable")
    return best_first[:count]


def definition_trials(
    words: pd.DataFrame,
    unedited: Mapping[str, Iterable[int]],
    ks: Sequence[float],
    sizes: Sequence[float],
    seed: int,
) -> pd.DataFrame:
    """Each of `words` under each edit. `unedited` has groups of tokens to define as they are."""
    rows = []
    for token, own, as_in_post in words[["token", "first_letter", "as_in_post"]].to_numpy():
        group = "word" if as_in_post else "other word"
        (added,) = other_letters(seed, token, own, 1)
        edits = [("none", 0.0, own)]
        edits += [(edit, k, own) for edit in ("pushback", "random_pushback") for k in ks]
        edits += [(edit, size, added) for edit in ("add_equal", "add_random") for size in sizes]
        rows += [(group, token, *edit) for edit in edits]
    for group, tokens in unedited.items():
        rows += [(group, token, "none", 0.0, "") for token in tokens]
    return pd.DataFrame(rows, columns=["group", *COLUMNS])


def shard_of(trials: pd.DataFrame, shard: int, shards: int) -> pd.DataFrame:
    """One shard's share of the trials, with their numbers in the column `trial`."""
    numbered = trials.rename_axis("trial").reset_index()
    return numbered.iloc[shard::shards].reset_index(drop=True)
