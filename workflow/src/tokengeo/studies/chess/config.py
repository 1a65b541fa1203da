"""Settings of the chess study."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from tokengeo.config.fields import (
    Count,
    Files,
    Name,
    Number,
    Positive,
    Section,
    Shards,
    Share,
    Whole,
    check_placeholders,
)
from tokengeo.config.forks import Search, Steering
from tokengeo.config.schema import CoreConfig, Model
from tokengeo.models.sources import REFERENCE_PREFIX

STUDY = "chess"
MAX_GAMES = 1_000_000
MAX_RANDOM_PLIES = 10_000
REFERENCE_SOURCES = ("reference:board", "reference:twin", "reference:untrained")
REFERENCE_PROMPT = "reference:prompt"
REFERENCE_CUE = " Answer:"
Rectangle = tuple[Number, Number, Number, Number]
Box = tuple[Number, Number, Number, Number, Number, Number]


class Games(Section):
    """The games from which the probe set is selected."""

    pgn: Files = Field([], description="PGN files for the probe set, in place of random games.")
    count: Count = Field(2000, description="Games from which the probe pool is selected.")
    plies: Count = Field(100, description="Plies of each that are used, unless it ends sooner.")

    @model_validator(mode="after")
    def _random_games_end(self) -> Self:
        # Files end by themselves, so with them a huge number just means all.
        for key, most in {"count": MAX_GAMES, "plies": MAX_RANDOM_PLIES}.items():
            if not self.pgn and getattr(self, key) > most:
                raise ValueError(f"{key} should be at most {most:,} for random games")
        return self


class ProbeSet(Section):
    """The balanced pool of positions."""

    min_ply: Count = Field(4, description="First ply that may enter the pool.")
    games_per_label: Count = Field(
        100, description="Target of positives per label, each from another game, over all splits."
    )
    validation_share: Share = Field(0.15, description="Share of games that choose the layer.")
    test_share: Share = Field(0.2, description="Share of games that score the probes.")
    min_train_games: Count = Field(20, description="A label with fewer stays untrained.")
    min_test_games: Count = Field(5, description="A label with fewer stays untrained.")
    shards: Shards = Field(2, description="Jobs per model that dump the pool's activations.")

    def targets(self) -> dict[str, int]:
        """The games wanted per label, by split."""
        held_out = {
            "validation": max(1, round(self.games_per_label * self.validation_share)),
            "test": max(1, round(self.games_per_label * self.test_share)),
        }
        return {"train": self.games_per_label - sum(held_out.values()), **held_out}

    def minimum(self) -> dict[str, int]:
        """The games without which a label stays untrained, by split."""
        return {"train": self.min_train_games, "test": self.min_test_games}

    @model_validator(mode="after")
    def _some_label_can_be_trained(self) -> Self:
        for split, least in self.minimum().items():
            if (target := self.targets()[split]) < least:
                raise ValueError(
                    f"games_per_label and the shares leave {target} {split} games per label, "
                    f"fewer than min_{split}_games ({least}), so no probe could be trained"
                )
        return self


class Sweep(Section):
    """The search for the layer whose probes do best."""

    layers: list[Count] | None = Field(
        None, min_length=1, description="Layers to try. Null: eight, evenly spaced."
    )
    games: Count = Field(200, description="Training and validation games in the subsample.")
    labels: Count = Field(60, description="Labels tried: those with most games in the subsample.")
    shards: Shards = Field(1, description="Jobs per model that dump the subsample.")


class Probes(Section):
    """How the board probes are trained."""

    negatives: Literal["random", "matched"] = Field(
        "random", description="The probes that the sweep and the figures use. Both are trained."
    )
    inverse_penalty: Positive = Field(
        0.1, description="scikit-learn's `C`, on standardised activations."
    )
    completion_tokens: Count | None = Field(
        None,
        description="Train the probes on a random token among this many of each pool position's "
        "greedy completion. Null: on the last prompt token, as in the paper.",
    )


class Prompt(Section):
    """What the model is asked."""

    template: str | None = Field(
        None,
        description="A text file with `{pgn}`, `{compact_pgn}`, `{long_algebraic}` or `{uci}`, and "
        "optionally `{move_number}`, `{side}` or `{Side}`. `reference:prompt`: the reference "
        "models' own. Null: the paper's prompt.",
    )
    cue: str = Field(
        "\n\nThe best move for {Side} is",
        description="Appended to force an answer. Blank: the model goes on with the game, and its "
        "first move is its answer.",
    )

    @field_validator("cue")
    @classmethod
    def _known_placeholders(cls, cue: str) -> str:
        return check_placeholders(cue, (), ("side", "Side"))


class Branching(Search):
    """The swap search, and the positions that it starts from."""

    pgn: Files = Field([], description="PGN files for the swap search, in place of random games.")
    min_ply: Count = Field(10, description="Earliest ply of a position.")
    max_ply: Count = Field(60, le=400, description="Latest ply of a position.")

    @model_validator(mode="after")
    def _plies_in_order(self) -> Self:
        if self.min_ply > self.max_ply:
            raise ValueError(f"min_ply ({self.min_ply}) is above max_ply ({self.max_ply})")
        return self


class Stockfish(Section):
    """The engine that scores moves."""

    path: str | None = Field(
        None, description="The program. Null: the PATH, `/usr/games`, then Debian's package."
    )
    nodes: Count = Field(200_000, description="Nodes searched per position.")


class Claims(Steering):
    """The controls behind the verdicts."""

    untrained_model: bool = Field(
        True, description="Also probe a randomly initialised copy of each model (C2)."
    )
    removal_shards: Whole = Field(
        5, description="Shards of positions in which a piece is removed (C13). 0: none."
    )
    removal_sizes: list[Positive] = Field(
        [1.0, 2.0, 4.0],
        min_length=1,
        description="Lengths of that edit, in the probe's class gaps.",
    )
    max_points: Count = Field(
        5000, description="A seeded cap on the points of C3 to C10 and the explorer, for memory."
    )
    predictor: str | None = Field(
        None, description="`FILE.py:FUNCTION` that scores swaps, for the table of predictors."
    )


class Reference(Section):
    """The size of the reference models, and of their training."""

    layers: Count = Field(3, description="Blocks of a reference model.")
    width: Count = Field(128, description="Width of its residual stream.")
    heads: Count = Field(4, description="Its attention heads.")
    games: Count = Field(6000, le=MAX_GAMES, description="Random games that it is trained on.")
    plies: Count = Field(40, le=200, description="Plies of each. It knows nothing of later ones.")
    replies_per_game: Count = Field(
        6, description="Plies of each game at which it learns to reply."
    )
    steps: Count = Field(1400, description="Steps of training.")
    games_per_step: Count = Field(12, description="Games in one step.")
    board_layer: Count = Field(2, description="The block from which `board` must give the board.")
    board_weight: Positive = Field(10.0, description="Weight of that loss. The next token's is 1.")

    @model_validator(mode="after")
    def _can_be_trained(self) -> Self:
        if self.board_layer >= self.layers:
            raise ValueError(
                "board_layer should be below layers, so that a block can use the board"
            )
        if self.width % (2 * self.heads):  # rotary positions turn pairs of coordinates
            raise ValueError(f"width should be a multiple of twice the heads ({2 * self.heads})")
        if self.replies_per_game > self.plies:
            raise ValueError(f"replies_per_game should be at most plies ({self.plies})")
        return self


class ChessModel(Model):
    """A model, with the regions of its q that the user may draw by hand."""

    ear_regions: tuple[Rectangle, Rectangle] | None = Field(
        None,
        description="Left and right ear, each `[pc1 from, to, pc2 from, to]` in the figure "
        "`q_pca3`. Null: automatic.",
    )
    line_regions: tuple[Box, Box] | None = Field(
        None, description="Greedy and branch line, likewise with `pc3`."
    )


class ChessConfig(CoreConfig):
    """The config as the chess study sees it."""

    models: dict[Name, ChessModel]  # type: ignore[assignment]
    games: Games = Games()
    probe_set: ProbeSet = ProbeSet()
    sweep: Sweep = Sweep()
    probes: Probes = Probes()
    prompt: Prompt = Prompt()
    branching: Branching = Branching()
    stockfish: Stockfish = Stockfish()
    claims: Claims = Claims()
    reference: Reference = Reference()

    def reference_models(self) -> list[str]:
        """The names of the models that the run trains."""
        models = self.models.items()
        return [name for name, model in models if model.source.startswith(REFERENCE_PREFIX)]

    def stand_in(self, model: str) -> Path | None:
        from tokengeo.studies.chess.reference.recipe import stand_in

        return stand_in(self.reference) if model in self.reference_models() else None

    def generates(self, model: str) -> bool:
        return STUDY in self.models[model].studies or super().generates(model)

    @model_validator(mode="after")
    def _games_reach_the_pool(self) -> Self:
        if self.probe_set.min_ply > self.games.plies:
            raise ValueError("probe_set.min_ply is above games.plies")
        return self

    @model_validator(mode="after")
    def _regions_name_their_charge(self) -> Self:
        for name, model in self.models.items():
            has_regions = model.ear_regions or model.line_regions
            if has_regions and "charge" not in self.holonomy.model_fields_set:
                raise ValueError(
                    f"models.{name} has regions, which fit one charge mode alone: set "
                    "holonomy.charge to the one on whose plot they were drawn"
                )
        return self

    @model_validator(mode="after")
    def _forcing_has_a_cue(self) -> Self:
        if self.branching.uses_forced_answers and not self.prompt.cue.strip():
            raise ValueError(
                "prompt.cue is blank, so no answer can be forced: set branching.answer to parse"
            )
        return self

    @model_validator(mode="after")
    def _reference_models_can_read_their_prompts(self) -> Self:
        stays_in_training = max(self.games.plies, self.branching.max_ply) <= self.reference.plies
        for name in self.reference_models():
            model = self.models[name]
            if model.source not in REFERENCE_SOURCES:
                raise ValueError(
                    f"models.{name}.source should be one of {', '.join(REFERENCE_SOURCES)}"
                )
            # Their tokenizer would turn any other words into its unknown token, in silence.
            needs = {
                f"`studies: [{STUDY}]`": model.studies == [STUDY],
                "no `revision`": model.revision is None,
                f"`{REFERENCE_PROMPT}` as prompt.template": self.prompt.template
                == REFERENCE_PROMPT,
                f'`"{REFERENCE_CUE}"` as prompt.cue': self.prompt.cue == REFERENCE_CUE,
                "no games.plies or branching.max_ply above reference.plies": stays_in_training,
            }
            if unmet := [need for need, is_met in needs.items() if not is_met]:
                raise ValueError(
                    f"models.{name} is a reference model, which needs {'; '.join(unmet)}. "
                    "See config/reference.yaml"
                )
        return self
