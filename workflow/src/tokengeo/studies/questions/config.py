"""The `questions` section of the config."""

from typing import Literal, Self

from pydantic import Field, model_validator

from tokengeo.config.fields import MAX_SHARDS, Count, Positive, Share, Whole
from tokengeo.config.forks import Branches, Sampling, Search, Steering
from tokengeo.config.schema import CoreConfig
from tokengeo.studies.questions.source_config import QuestionSource

STUDY = "questions"


class Questions(Branches, QuestionSource):
    """The questions, and the search for their forks."""

    per_shard: Count = Field(20, description="Questions in one job.")
    base: Literal["greedy", "sampled"] = Field(
        "greedy", description="How the model completes a question. Only greedy ones have swaps."
    )
    max_new_tokens: Count = Field(256, description="Length limit of a completion and its branches.")
    min_p2: Share = Field(0.05, description="Least probability of a token that is tried.")
    max_steps: Count | None = Field(
        20, description="Seeded cap on the steps swapped in one completion. Null: no cap."
    )
    noise_floor_share: Share = Field(
        0.1, description="Share of those steps that are also resumed from the greedy token."
    )
    cue: str = Field(
        "\n\nThe final answer is", min_length=1, description="Appended to force an answer."
    )
    cue_tokens: Count = Field(
        16, description="Length limit of a forced answer. A number may take twice as many."
    )
    force: bool = Field(
        True, description="Whether forced answers stand in where a text marks none."
    )
    sampling: Sampling = Sampling()
    state_layers: list[Count] | None = Field(
        None, description="Layers stored at every step, and probed. Null: four, evenly spaced."
    )
    predictor: str | None = Field(
        None, description="`FILE.py:FUNCTION` that scores steps, for the table of predictors."
    )
    max_points: Count = Field(4000, description="Seeded cap on the flips that Q4 is judged on.")
    steering_shards: Whole = Field(
        5, description="Shards of questions that are steered (Q12). 0: no steering."
    )
    steered_per_question: Count = Field(1, description="Swaps steered in each of those questions.")
    steering_sizes: list[Positive] = Field(
        [0.1, 0.3, 1.0], min_length=1, description="Lengths added, as shares of the residual's."
    )

    @model_validator(mode="after")
    def _has_one_base(self) -> Self:
        if self.completion and self.base == "sampled":
            raise ValueError("has both `completion` and `base: sampled`; choose one")
        return self

    @property
    def has_swaps(self) -> bool:
        """Whether the base completions are greedy."""
        return self.base == "greedy" and self.completion is None

    @property
    def search(self) -> Search:
        """In the core's words."""
        return Search(
            positions=self.count or 1,  # a config whose models name the study has a count
            positions_per_shard=self.per_shard,
            max_new_tokens=self.max_new_tokens,
            min_p2=self.min_p2,
            max_swaps_per_position=self.max_steps,
            noise_floor_share=self.noise_floor_share,
            answer="parse_or_force" if self.force else "parse",
        )

    @property
    def steering(self) -> Steering:
        """In the core's words."""
        return Steering(
            steering_shards=self.steering_shards if self.has_swaps else 0,
            steered_per_position=self.steered_per_question,
            steering_sizes=self.steering_sizes,
        )


class QuestionsConfig(CoreConfig):
    """The config as the questions study sees it."""

    questions: Questions = Questions()

    def generates(self, model: str) -> bool:
        return STUDY in self.models[model].studies or super().generates(model)

    @model_validator(mode="after")
    def _questions_are_counted(self) -> Self:
        """The count goes into the run's own config, so that the run opens without the file."""
        from tokengeo.studies.questions.supply import count_questions

        if not self.studying(STUDY):
            return self
        if self.questions.file is None:
            raise ValueError(f"questions.file is needed, since a model has the study `{STUDY}`")
        count = self.questions.count or count_questions(self.questions)
        if count > MAX_SHARDS * self.questions.per_shard:
            raise ValueError(
                f"{count:,} questions make over {MAX_SHARDS:,} shards, so raise questions.per_shard"
            )
        object.__setattr__(self, "questions", self.questions.model_copy(update={"count": count}))
        return self
