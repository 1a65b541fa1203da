"""Tables of answer curves with planted forks, as the sampling stages would store them."""

import re
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import numpy as np
import pandas as pd

from tokengeo.forks.sentences import sentence_openers

MARKUP = "<img src=x onerror=alert(1)></script>"
TEXT = (
    "Ann has 3 boxes 🍎 of pens. Each box holds four pens, so we multiply them.\n"
    f"That gives $3 * 4$ {MARKUP} in all. The answer is 12."
)
START = {"12": 0.3, "7": 0.5, None: 0.2}
DECIDED = {"12": 0.95, "7": 0.05}
FORK_STEP = 14  # " multiply"
OTHER_TOKEN = 77
FORK_COLUMNS = [
    *("step", "token", "character", "taken", "alternative", "probability", "size", "low", "high"),
    *("answer", "other_answer", "right", "other_right"),
]


@dataclass
class MadeUpCurve:
    """`levels` has the distribution from each step on. The step before each of `forks` is one."""

    text: str = TEXT
    levels: dict = field(default_factory=lambda: {0: START, FORK_STEP + 1: DECIDED})
    forks: tuple = (FORK_STEP,)
    by_sentence: bool = False
    answer: str | None = "12"
    detectable_size: float | None = 0.35

    def __post_init__(self):
        self.pieces = re.findall(r" ?\S+|\s", self.text)
        self.length = len(self.pieces)
        self.characters = [0, *accumulate(map(len, self.pieces))]
        self.openers = sorted({0} | sentence_openers(self.pieces))
        self.places = self.openers if self.by_sentence else list(range(self.length))
        self.answers = list(dict.fromkeys(a for level in self.levels.values() for a in level))
        rows = [[level.get(answer, 0) for answer in self.answers] for level in self.levels.values()]
        latest = np.searchsorted(list(self.levels), range(self.length + 1), side="right") - 1
        self.chances = np.array(rows, dtype=float)[latest]

    def between(self, start, end):
        return self.text[self.characters[start] : self.characters[end]]

    def tables(self):
        """By name, in the order in which `curve_html` takes them."""
        return {
            "steps": self._steps(),
            "curve": self._curve(),
            "forks": pd.DataFrame([self._fork(step) for step in self.forks], columns=FORK_COLUMNS),
            "sentences": pd.DataFrame(self._sentences()),
            "settled": pd.DataFrame([self._settled()]),
        }

    def _steps(self):
        characters = [self.characters[step] for step in self.places]
        unlisted = dict.fromkeys(("alternatives", "probabilities", "pieces"))
        return pd.DataFrame({"step": self.places, "character": characters, "taken": 0.6} | unlisted)

    def _curve(self):
        steps = [*self.places, self.length]
        chances = self.chances[steps].ravel()
        return pd.DataFrame(
            {
                "step": np.repeat(steps, len(self.answers)),
                "answer": self.answers * len(steps),
                "probability": chances,
                "low": chances * 0.8,
                "high": np.minimum(chances + 0.1, 1),
            }
        )

    def _fork(self, step):
        end = [*self.places, self.length][self.places.index(step) + 1]
        other = (None, None) if self.by_sentence else (OTHER_TOKEN, " add")
        place = (step, other[0], self.characters[step], self.between(step, end), other[1])
        return (*place, 0.4, 0.81, 0.62, 0.93, "12", "7", 0.95, 0.1)

    def _sentences(self):
        for number, (start, end) in enumerate(pairwise([*self.openers, self.length])):
            gains = self.chances[end] - self.chances[start]
            yield {
                "sentence": number,
                "step": start,
                "text": self.between(start, end),
                "shift": np.abs(gains).sum() / 2,
                "towards": self.answers[gains.argmax()],
            }

    def _settled(self):
        unsure = np.flatnonzero(self.chances[:, self.answers.index(self.answer)] < 0.9)
        return {
            "answer": self.answer,
            "right": None if self.answer is None else self.answer == "12",
            "length": self.length,
            "step": min(unsure[-1] + 1, self.length) if len(unsure) else 0,
            "forks": len(self.forks),
            "detectable_size": self.detectable_size,
            "samples": 240,
            "tokens": 4800,
        }
