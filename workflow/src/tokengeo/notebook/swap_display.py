"""A table of swaps that leads with its findings in a notebook."""

import pandas as pd

SHOWN = ["problem", "step", "greedy_token", "branch_token", "p2", "greedy_answer", "branch_answer"]
DISTANCES = ["distance", "distance_low", "distance_high", "confirmed"]
MOST_ROWS = 20


class Swaps(pd.DataFrame):
    """A data frame. Whatever is selected or computed from it is a plain one."""

    def _repr_html_(self) -> str:
        if not {*SHOWN, "significant"} <= set(self):
            return pd.DataFrame(self).to_html(max_rows=MOST_ROWS)
        is_shown = self["significant"].fillna(False)
        # Only questions have a rank, and only their swaps are sampled.
        verb = "flip the greedy answer" if "rank" in self else "are significant"
        summary, columns = f"Of {len(self):,} swaps, {is_shown.sum():,} {verb}.", SHOWN
        if "confirmed" in self:
            summary += f" Sampling confirms {self['confirmed'].sum():,} as forks."
            is_shown, columns = is_shown | self["confirmed"].fillna(False), SHOWN + DISTANCES
        shown = self.loc[is_shown, columns]
        if "confirmed" in self:
            shown = shown.sort_values(["confirmed", "distance"], ascending=False)
        tokens = dict.fromkeys(("greedy_token", "branch_token"), repr)
        table = shown.head(MOST_ROWS).to_html(formatters=tokens, float_format="{:.2f}".format)
        rows = min(MOST_ROWS, len(shown))
        more = f"{rows} of these swaps, in {len(columns)} of {self.shape[1]} columns"
        return f"<p>{summary} Here are {more}.</p>{table}" if len(shown) else f"<p>{summary}</p>"
