"""Where one model's answers are settled, and what predicts that."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tokengeo.cli.findings.studied import Studied
from tokengeo.forks.state.outputs import SAME_SAMPLES
from tokengeo.report.predictors import BASELINE, IN_WORDS
from tokengeo.report.sections import Json
from tokengeo.report.summaries import records

SHARES_WRITTEN = (0, 0.25, 0.5, 0.75, 0.9)
PROBES, GEOMETRY, PLAIN = "a probe on the hidden state", "the paper's geometry", "a plain sign"


@dataclass(frozen=True)
class Settling:
    """Of a model whose curves were sampled."""

    studied: Studied

    @cached_property
    def right(self) -> int | None:
        """How many of the answers are right, be they marked or forced; None with no truths."""
        graded = self._table("settled")["right"].dropna()
        return int(graded.sum()) if len(graded) else None

    @cached_property
    def chances(self) -> dict[float, float]:
        """By the share of a completion that is written, the median chance of its own answer."""
        settled = self._table("settled").dropna(subset="answer")
        curves = self._table("curve").merge(settled[["question", "answer", "length"]])
        by_question = [
            np.interp(SHARES_WRITTEN, own["step"] / own["length"], own["probability"])
            for _, own in curves.sort_values("step").groupby("question")
        ]
        if not by_question:
            return {}
        return dict(zip(SHARES_WRITTEN, np.median(by_question, axis=0), strict=True))

    @cached_property
    def digits(self) -> tuple[float, float]:
        """The share that has a digit, of the tokens at forks and of all the completions' tokens."""
        forks = self._table("forks").drop_duplicates(["question", "step"])["taken"]
        tokens = self._table("completions/greedy")["pieces"].explode()
        return float(forks.str.contains(r"\d").mean()), float(tokens.str.contains(r"\d").mean())

    @cached_property
    def best_predictors(self) -> dict[str, Json]:
        """Of forks: the best of each kind by its AUROC, among those that need no samples."""
        table = self.studied.table("fork_predictors").dropna(subset="auroc")
        fair = table[(table["needs"] != SAME_SAMPLES) & (table["predictor"] != BASELINE)]
        best = {}
        for row in records(fair.sort_values("auroc")):
            name = row["predictor"]
            best[_kind(name)] = row | {"predictor": IN_WORDS.get(name, name)}
        return {kind: best[kind] for kind in (PLAIN, GEOMETRY, PROBES) if kind in best}

    @cached_property
    def curve_probe(self) -> tuple[Json, Json] | None:
        """The best baseline, and the layer that adds most to the baselines."""
        table = self.studied.table("curve_probe").dropna(subset="r2")
        is_baseline = table["layer"].isna()
        if is_baseline.all():
            return None
        baseline, layer = table[is_baseline].nlargest(1, "r2"), table.nlargest(1, "gain")
        return records(baseline)[0], records(layer)[0]

    def _table(self, name: str) -> pd.DataFrame:
        return self.studied.run.table(f"questions/{name}", self.studied.model)


def _kind(predictor: str) -> str:
    if "probe" in predictor:
        return PROBES
    return GEOMETRY if predictor.startswith(("blurriness", "|q|")) else PLAIN
