"""One model's stored results, from which figures compute their tables."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from tokengeo.forks.outputs import STEP
from tokengeo.pipeline.job import Job
from tokengeo.store.arrays import Arrays
from tokengeo.store.outputs import TEXT, Column
from tokengeo.studies.chess.outputs import FORKS, GAME

CHARGE_MODE = Column("charge_mode", TEXT, "`varying` or `frozen`")
VECTOR_KEYS = (GAME, STEP, Column("residual", TEXT, "`greedy` or `branch`"), CHARGE_MODE)


@dataclass(frozen=True)
class Vectors:
    """The q of the used points under one charge mode: each point's greedy one, then its branch."""

    charge_mode: str
    keys: pd.DataFrame  # the columns `VECTOR_KEYS`
    coupling: Float[np.ndarray, "vector probe"]  # NaN for an untrained probe
    active: Bool[np.ndarray, "vector probe"]
    labels: list[str]  # of the probes


@dataclass(frozen=True)
class ChessResults:
    """Each result is read when a figure first asks for it."""

    job: Job
    seed: int
    negatives: str  # which probes the couplings are to
    charge: str  # the charge mode that comes first

    @cached_property
    def answers(self) -> pd.DataFrame:
        """What each swap does to the move."""
        return self.job.table(FORKS.answers)

    @cached_property
    def store(self) -> Arrays:
        """The significant swaps' q and couplings."""
        return self.job.arrays(FORKS.q)

    @cached_property
    def vectors(self) -> list[Vectors]:
        """One for each charge mode."""
        others = [mode for mode in self.store["charge_mode"].tolist() if mode != self.charge]
        return [self._vectors(mode) for mode in (self.charge, *others)]

    def q(self, charge_mode: str) -> Float[np.ndarray, "vector n"]:
        """In the order of `Vectors.keys`. It is large, so it is read anew each time."""
        store = self.store
        q = store.read("q", (slice(None), self._index("charge_mode", charge_mode)))
        vectors: np.ndarray = q[store["used"]].reshape(-1, store.shape("q")[-1])
        return vectors

    def _vectors(self, mode: str) -> Vectors:
        store, every = self.store, slice(None)
        used, residuals, labels = store["used"], store["residual"].tolist(), store["label"].tolist()
        keys = {name: store[name][used].repeat(len(residuals)) for name in ("game", "step")}
        keys["residual"] = np.tile(residuals, used.sum())
        mode_index = self._index("charge_mode", mode)
        negatives_index = self._index("negatives", self.negatives)
        coupling = store.read("coupling", (every, mode_index, every, negatives_index))
        return Vectors(
            charge_mode=mode,
            keys=pd.DataFrame(keys).assign(charge_mode=mode),
            coupling=coupling[used].reshape(-1, len(labels)),
            active=store["active"][used].repeat(len(residuals), axis=0),
            labels=labels,
        )

    def _index(self, dimension: str, name: str) -> int:
        return list(self.store[dimension]).index(name)
