"""All that the spelling claims are tested on, and the units in which they count it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tokengeo.randomness import Stream, generator
from tokengeo.store.tables import read_table
from tokengeo.studies.spelling.analysis.results import StoredResults
from tokengeo.studies.spelling.claims.outputs import FIRST_SWITCH, NEAREST_TOKENS, PRESENCE_PROMPT
from tokengeo.studies.spelling.switches import first_switches, prompt_grid
from tokengeo.verdicts.claim import Unit
from tokengeo.verdicts.statistics import Floats

WORDS = Unit("words", needed=10)
LETTERS = Unit("letters", needed=10)
PROPERTIES = Unit("properties", needed=5)
RELIABLE = 0.9  # the accuracy at which a probe or a prompt is said to name the first letter
LEAST_EXAMPLES = 20  # of a class, for its probe's score to count
NO_LONG_TOKENS = "no long token was asked: spelling.samples.long_tokens is 0, or the model has none"


@dataclass(frozen=True)
class SpellingEvidence(StoredResults):
    """One model's run. Parts are made on demand."""

    seed: int

    @cached_property
    def shared_rng(self) -> np.random.Generator:
        """S7 draws from it. Any other claim needs a `Stream` of its own."""
        return generator(self.seed, Stream.SPELLING_CLAIMS)

    @cached_property
    def roman_tokens(self) -> pd.DataFrame:
        """The all-Roman tokens, with the letters that the probes read from them."""
        return self.lexicon.roman_tokens()

    @cached_property
    def nearest_tokens(self) -> pd.DataFrame:
        """Per letter, the `run_length` of its probe's nearest tokens that begin with it."""
        return read_table(self.job.path(NEAREST_TOKENS))

    @cached_property
    def presence(self) -> pd.DataFrame:
        """Whether a letter is `present` in a token, and whether the model `says_yes`."""
        return read_table(self.job.path(PRESENCE_PROMPT))

    @cached_property
    def prompt_ks(self) -> Floats:
        """The k at which pushback was prompted, from 0."""
        _, _, ks = prompt_grid(self.trials, "pushback")
        return ks

    @cached_property
    def prompt_switches(self) -> pd.DataFrame:
        """Per token that starts right, the least `k` at which the prompt goes wrong, or NaN."""
        return first_switches(*prompt_grid(self.trials, "pushback"))

    @cached_property
    def trials_at_first_switch(self) -> pd.DataFrame:
        """The pushbacks at those k."""
        switches = self.prompt_switches[["token", "k"]].rename(columns={"k": "amount"})
        return self.trials[self.trials["edit"] == "pushback"].merge(switches)

    @cached_property
    def probe_switches(self) -> pd.DataFrame:
        """The same for the probes, on a fine grid of k."""
        switches = read_table(self.job.path(FIRST_SWITCH))
        return switches.loc[switches["method"] == "probe", ["token", "k"]]


def in_class_gaps(trials: pd.DataFrame) -> str:
    """The size of these trials' edits, in a unit that no probe's bias changes."""
    gaps = trials["gap_share"].mean()
    return f"{gaps:.0%} of the class gap" if gaps < 1 else f"{gaps:.1f} times the class gap"


def nearest_amount(trials: pd.DataFrame, edit: str, wanted: float) -> float:
    """Of the amounts at which an edit was tried."""
    amounts = trials.loc[trials["edit"] == edit, "amount"].unique()
    return float(amounts[np.abs(amounts - wanted).argmin()])
