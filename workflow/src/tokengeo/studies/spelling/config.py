"""Settings of the spelling study. Sample sizes default to the post's."""

import os
from collections import Counter
from typing import Self

from pydantic import Field, model_validator

from tokengeo.config.fields import Count, Files, Name, Positive, Section, Shards, Whole
from tokengeo.config.schema import CoreConfig, Model

STUDY = "spelling"


class SpellingPrompts(Section):
    first_letter: str = Field(
        "plain", description="`plain` or `full_stops`, the post's two variants, or a text file."
    )
    presence: str | None = Field(None, description="A file with `{token}` and `{letter}`.")
    definition: str | None = Field(None, description="A file with `{token}`.")
    tree: str | None = Field(None, description="A file whose examples are spelled like `S A M E.`")


class SpellingProbes(Section):
    held_out_share: Positive = Field(0.2, lt=1, description="Share of words kept from training.")
    inverse_penalty: Positive = Field(0.1, description="`C`, on standardised embeddings.")
    mlp_width: Count = Field(512, description="Hidden units of the letter-presence MLP.")
    mlp_epochs: Count = Field(15, description="Its passes over the training tokens.")
    property_tokens: Count | None = Field(
        None, description="Cap on training tokens for the further properties. Null: all."
    )


class Samples(Section):
    first_letter: Count = Field(20_000, description="Tokens asked for their first letter.")
    presence: Count = Field(1000, description="Tokens asked whether they hold a letter.")
    pushback: Count = Field(1052, description="Tokens pushed back under the prompt.")
    long_tokens: Whole = Field(
        1000,
        description="Further ones with five or more letters, all distinct (S13, S14). 0: none.",
    )
    addition: Count = Field(100, description="Tokens that each get three other letters added.")
    definitions: Count = Field(189, description="Words defined across edits.")
    near_centroid: Whole = Field(50, description="Tokens nearest the centroid that are defined.")


class Spelling(Section):
    prompts: SpellingPrompts = SpellingPrompts()
    probes: SpellingProbes = SpellingProbes()
    samples: Samples = Samples()
    pushback_k: list[Positive] = Field(
        [1, 2, 5, 8, 11, 14, 17, 20, 23, 26, 29], min_length=1, description="Besides k = 0."
    )
    addition_sizes: list[Positive] = Field(
        [0.30, 0.61, 1.21],
        min_length=1,
        description="As shares of the mean distance to the centroid.",
    )
    definition_k: list[Positive] = Field(
        [1, 2, 5, 10, 20, 30, 40, 60, 80, 100], min_length=1, description="The k of definitions."
    )
    definition_tokens: Count = Field(30, description="Length limit of a definition.")
    examples: list[str] = Field(
        [" peace", " broccoli", " Einstein", " Hyundai"],
        description="Strings that get a spelling tree and, if they are one token, a cosine chart.",
    )
    glitch_tokens: list[str] = Field(
        [], description="Strings defined beside ordinary tokens. Those that split are reported."
    )
    post_glitch_tokens: bool = Field(
        True, description="Also define the post's glitch tokens if a model has GPT-J's vocabulary."
    )
    sentence_model: str = Field(
        "sentence-transformers/all-MiniLM-L6-v2", description="Compares definitions."
    )
    shards: Shards = Field(1, description="Jobs per model for the prompts, and for definitions.")


class SpellingModel(Model):
    """A model, with the stages of its training whose embeddings are probed."""

    revisions: Files = Field(
        [], description="Revisions of `source` on Hugging Face, for `spelling_probes` to compare."
    )
    checkpoints: Files = Field([], description="Local folders, likewise. They follow `revisions`.")

    @property
    def lists_checkpoints(self) -> bool:
        """Whether it has either list."""
        return bool(self.revisions or self.checkpoints)

    @model_validator(mode="after")
    def _checkpoints_can_be_probed(self) -> Self:
        if self.lists_checkpoints and STUDY not in self.studies:
            raise ValueError(f"lists revisions or checkpoints, so its `studies` need {STUDY}")
        if not all(entry.strip() for entry in (*self.revisions, *self.checkpoints)):
            raise ValueError("lists a blank revision or checkpoint")
        folders = [os.path.normpath(folder) for folder in self.checkpoints]
        for entry, uses in Counter([*self.revisions, *folders]).items():
            if uses > 1:
                raise ValueError(f"lists {entry} more than once")
        return self


class SpellingConfig(CoreConfig):
    """The config as the spelling study sees it."""

    models: dict[Name, SpellingModel]  # type: ignore[assignment]
    spelling: Spelling = Spelling()
