"""One question's rows of the table `curve`, as arrays."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Answer = str | None  # None where no answer was read
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Grid:
    """Arrays are `[step, answer]`, and 0 where the table has no row."""

    steps: Integers  # the last is the end of the completion
    answers: list[Answer]
    probability: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, curve: pd.DataFrame) -> "Grid":
        row, steps = pd.factorize(curve["step"], sort=True)
        column, answers = pd.factorize(curve["answer"], use_na_sentinel=False)
        values = np.zeros((3, len(steps), len(answers)))
        values[:, row, column] = curve[["probability", "low", "high"]].to_numpy(float).T
        return cls(np.asarray(steps, np.int64), [optional(each) for each in answers], *values)


def optional(answer: object) -> Answer:
    """A cell of a column of answers, in which pandas has several ways to hold none."""
    return answer if isinstance(answer, str) else None
