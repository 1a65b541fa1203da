"""Whether adding q to the residual changes the answer."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tokengeo.forks.comparison import Grader
from tokengeo.verdicts import leads
from tokengeo.verdicts.claim import Control, Finding, Unit
from tokengeo.verdicts.statistics import mean, share

MARGIN = 0.05  # a share of the answers
RANDOM_DIRECTIONS = {
    "in_span": "random vectors inside span(z, v1, v2)",
    "out_of_span": "random vectors outside that span",
}


def changed_answers(
    steered: pd.DataFrame, greedy: pd.DataFrame, grader_of: Callable[[int], Grader[Any]]
) -> pd.DataFrame:
    """Per steered completion, whether it `changed` the answer: 1, 0, or NaN.

    A nudge is compared with its own run of size zero, since another backend may have made the
    greedy completion. That run is itself compared with the greedy one. `greedy` has a row for each
    problem, with just the columns that an answer is read from.
    """
    trials = steered[["problem", "step", "direction", "size"]]
    completions = steered[greedy.columns].to_numpy().tolist()
    problems, is_zero = trials["problem"].tolist(), (trials["direction"] == "zero").to_numpy()
    changed = np.full(len(trials), np.nan)
    for rows in map(np.asarray, trials.groupby(["problem", "step"]).indices.values()):
        problem, (zero_row,) = problems[rows[0]], rows[is_zero[rows]]
        grader = grader_of(problem)
        greedy_answer = grader.answer(*greedy.loc[problem].tolist())
        unnudged = grader.answer(*completions[zero_row])
        for row in rows:
            before = greedy_answer if row == zero_row else unnudged
            comparison = grader.compare(before, grader.answer(*completions[row]))
            if comparison.differs is not None:
                changed[row] = comparison.differs
    return trials.assign(changed=changed)


def steering_changes_answers(steering: pd.DataFrame, charge_mode: str, unit: Unit) -> Finding:
    """`steering` is from `changed_answers`, and `unit` is what its problems count as."""
    rates = steering.groupby(["problem", "step", "direction"])["changed"].mean().unstack()
    rates = rates.reindex(columns=[charge_mode, "zero", *RANDOM_DIRECTIONS]).astype(float)
    problems, with_q = rates.index.get_level_values("problem"), rates[charge_mode]
    pattern = _more_changes(with_q, 0 * with_q, problems, MARGIN)
    controls = [Control("size zero, against the greedy answer", share(rates["zero"], problems))]
    for direction, name in RANDOM_DIRECTIONS.items():
        lead = _more_changes(with_q, rates[direction], problems, pattern.quarter)
        controls.append(Control(name, share(rates[direction], problems), lead))
    estimate = share(with_q, problems)
    sizes = ", ".join(f"{size:g}" for size in sorted(set(steering["size"]) - {0}))
    return Finding(
        estimate=estimate,
        pattern=pattern,
        against="a nudge of size zero",
        controls=controls,
        counts={unit: estimate.groups},
        measure=f"the share of answers changed (nudges of size {sizes})" if sizes else None,
    )


def _more_changes(
    ours: "pd.Series[float]", theirs: "pd.Series[float]", problems: "pd.Index[int]", margin: float
) -> leads.Lead:
    """A few trials with no change at all do not show that changes are rarer than `margin`."""
    gap = mean(ours - theirs, problems)
    absent_p = gap.no_surer_than(margin, gap.groups).below(margin)
    return replace(leads.paired(ours, theirs, problems, margin=margin), absent_p=absent_p)
