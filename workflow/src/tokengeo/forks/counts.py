"""What became of one model's swaps."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import pandas as pd

from tokengeo.forks.comparison import noise_checks
from tokengeo.forks.outputs import RUNNER_UP


@dataclass(frozen=True)
class SwapCounts:
    """Counts of swaps, by what became of them."""

    swaps: int
    compared: int  # every rate of significant swaps is of these
    significant: int
    significant_cut_off: int
    cut_off: int  # of those compared
    compared_as: Mapping[Hashable, int]  # by `basis`
    branch_answers: Mapping[Hashable, int]  # by `branch_status`
    noise_checked: int  # and compared
    noise_changed: int
    forced_checked: int  # greedy and branch completions with a readable answer
    forced_agrees: int  # those of them whose forced answer is the same
    top_pair_disagrees: int
    degenerate: int
    used: int

    @staticmethod
    def of(
        answers: pd.DataFrame, holonomy: pd.DataFrame, agreement: Mapping[str, int]
    ) -> "SwapCounts":
        compared = answers[answers["significant"].notna()]
        significant = answers[answers["significant"]]
        has_geometry = holonomy.get("rank", RUNNER_UP) == RUNNER_UP
        points = holonomy[holonomy["significant"] & has_geometry]
        return SwapCounts(
            swaps=len(answers),
            compared=len(compared),
            significant=len(significant),
            significant_cut_off=int(significant["cut_off"].sum()),
            cut_off=int(compared["cut_off"].sum()),
            compared_as=answers["basis"].value_counts().sort_index().to_dict(),
            branch_answers=answers["branch_status"].value_counts().sort_index().to_dict(),
            noise_checked=len(noise_checks(answers)),
            noise_changed=int(answers["noise_changed"].sum()),
            forced_checked=agreement["readable"],
            forced_agrees=agreement["agree"],
            top_pair_disagrees=int((~points["top_pair_agrees"]).sum()),
            degenerate=int(points["degenerate"].sum()),
            used=int(points["used"].sum()),
        )
