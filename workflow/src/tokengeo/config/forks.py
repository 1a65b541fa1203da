"""Settings of the swap search and its later stages, which any study of forks has."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from tokengeo.config.fields import MAX_SHARDS, Count, Number, Positive, Section, Share, Whole

MAX_PROBLEMS = 1_000_000
FIXED_SAMPLING = ("continuations", "flagged_share", "unflagged_share")  # keys of format 2


class Search(Section):
    """Which swaps are tried, and how their answers are read."""

    positions: Count = Field(100, le=MAX_PROBLEMS, description="Positions searched, one per game.")
    positions_per_shard: Count = Field(20, description="Positions in one job.")
    max_new_tokens: Count = Field(256, description="Length limit of a completion and its branches.")
    min_p2: Share = Field(0.05, description="Least probability of a runner-up that is tried.")
    max_swaps_per_position: Count | None = Field(
        20, description="Seeded cap on the swaps tried. Null: no cap."
    )
    noise_floor_share: Share = Field(
        0.1, description="Share of swaps that are also resumed from the greedy token."
    )
    answer: Literal["parse", "parse_or_force"] = Field(
        "parse_or_force", description="Whether forced answers stand in when one cannot be parsed."
    )
    target_points: Whole = Field(
        0, description="The report warns if a model yields fewer significant points."
    )

    @model_validator(mode="after")
    def _jobs_can_be_planned(self) -> Self:
        if self.positions > MAX_SHARDS * self.positions_per_shard:
            raise ValueError(
                f"{self.positions:,} positions make over {MAX_SHARDS:,} shards, "
                "so raise positions_per_shard"
            )
        return self

    @property
    def uses_forced_answers(self) -> bool:
        """Whether two completions are compared even if one gives no answer by itself."""
        return self.answer == "parse_or_force"

    @property
    def shard_count(self) -> int:
        """The number of jobs into which the problems are split."""
        return len(range(0, self.positions, self.positions_per_shard))

    def shard(self, number: int) -> range:
        """The problems of one job."""
        start = number * self.positions_per_shard
        return range(start, min(start + self.positions_per_shard, self.positions))


class Branches(Section):
    """Which tokens are tried in the greedy one's place, and where."""

    top_k: Annotated[Count, Field(ge=2, le=20)] = Field(
        2, description="Try the tokens down to this rank. 2: just the runner-up."
    )
    steps: Literal["all", "sentences"] = Field(
        "all", description="`sentences`: curves and swaps have steps only where a sentence opens."
    )


class Sampling(Section):
    """The samples that give each completion's answer curve, and confirm its forks."""

    budget: Number = Field(
        200,
        ge=0,
        le=1e6,
        description="Tokens sampled for a completion, in multiples of its length. 0: none.",
    )
    # vLLM would quietly raise a lower temperature to this bound, and refuses a higher one.
    temperature: Positive = Field(1.0, ge=0.01, le=2, description="Temperature of the samples.")
    top_p: Share = Field(
        1.0, gt=0, description="Draw only among the likeliest tokens with this much probability."
    )
    top_k: Count | None = Field(None, description="Draw only among this many tokens. Null: all.")
    shards: Count | None = Field(None, description="Shards that are sampled. Null: all.")

    @model_validator(mode="before")
    @classmethod
    def _has_no_fixed_counts(cls, given: Any) -> Any:
        for key in FIXED_SAMPLING:
            if isinstance(given, dict) and key in given:
                raise ValueError(f"no longer has `{key}`: remove it, and set `budget` (0 for none)")
        return given


class Holonomy(Section):
    """How q is computed."""

    epsilon: Positive = Field(1e-3, description="Side of the clover's squares.")
    rows: Literal["embedding", "unembedding"] = Field(
        "embedding", description="The matrix whose rows are `v1` and `v2`."
    )
    charge: Literal["varying", "frozen"] = Field(
        "frozen", description="The charge mode shown first. Both are computed."
    )
    keep_disagreements: bool = Field(
        False, description="Keep points whose top pair differs between generation and activations."
    )


class Steering(Section):
    """Which swaps have q added to their residual, and how much of it."""

    steering_shards: Whole = Field(
        5, description="Shards of positions that are steered (C12). 0: no steering."
    )
    steered_per_position: Count = Field(1, description="Swaps steered in each of those positions.")
    steering_sizes: list[Positive] = Field(
        [0.1, 0.3, 1.0], min_length=1, description="Lengths added, as shares of the residual's."
    )
