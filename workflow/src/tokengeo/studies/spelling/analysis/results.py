"""One model's stored results, from which figures compute their tables."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from tokengeo.pipeline.job import Job
from tokengeo.studies.spelling.analysis.grids import FINE_K, Grid, fine_grid
from tokengeo.studies.spelling.analysis.meaning import edited_words
from tokengeo.studies.spelling.edits import PUSHBACKS, Editor, Vectors
from tokengeo.studies.spelling.glitch_tokens import every_definition
from tokengeo.studies.spelling.lexicon import Lexicon
from tokengeo.studies.spelling.long_tokens import stored_trials
from tokengeo.studies.spelling.outputs import LETTER_SCORES, LETTER_TRIALS, PROPERTY_SCORES
from tokengeo.studies.spelling.switches import prompt_grid

LETTER_PROPERTIES = ("presence", "first letter")


@dataclass(frozen=True)
class StoredResults:
    """What both the figures and the claims read. Each result is read when it is first asked for."""

    job: Job

    @cached_property
    def lexicon(self) -> Lexicon:
        """The tokens, their embeddings and the first-letter probes."""
        return Lexicon.of(self.job)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """How well every probe and control does."""
        tables = [self.job.table(LETTER_SCORES), self.job.table(PROPERTY_SCORES)]
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """The first letter of each token under each edit."""
        return self.job.table(LETTER_TRIALS).sort_values("trial")

    @cached_property
    def long_token_trials(self) -> pd.DataFrame:
        """The first letter of each long token under each edit."""
        return stored_trials(self.job)

    @cached_property
    def definitions(self) -> pd.DataFrame:
        """Every definition."""
        return every_definition(self.job)

    @cached_property
    def edited_words(self) -> pd.DataFrame:
        """The definitions of the chosen words, with whether each edit changed the letter."""
        return edited_words(self.definitions)


@dataclass(frozen=True)
class SpellingResults(StoredResults):
    """With what only the figures need."""

    seed: int  # of the edits' random directions
    examples: tuple[str, ...]

    @cached_property
    def editor(self) -> Editor:
        """Makes the same edits as the prompts had."""
        return self.lexicon.editor(self.seed)

    @cached_property
    def roman(self) -> pd.DataFrame:
        """The all-Roman tokens."""
        tokens = self.lexicon.tokens
        return tokens[tokens["roman"]]

    @cached_property
    def roman_vectors(self) -> Vectors:
        """Their embeddings."""
        vectors: Vectors = self.lexicon.vectors[self.roman.index]
        return vectors

    @cached_property
    def grids(self) -> dict[tuple[str, str], Grid]:
        """By method, `prompt` or `probe`, and kind of pushback."""
        grids = {("prompt", edit): Grid(*prompt_grid(self.trials, edit)) for edit in PUSHBACKS}
        by_probes = fine_grid(
            self.roman, self.roman_vectors, self.editor, self.lexicon.folded_weights
        )
        for edit, predicted in by_probes.items():
            grids["probe", edit] = Grid(self.roman, predicted, FINE_K)
        return grids
