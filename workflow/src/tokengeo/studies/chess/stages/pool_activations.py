"""Residuals of the pool's positions: for the sweep, for the probes, and with random weights."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tokengeo.models.chat import Chat
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, per_model, per_shard
from tokengeo.progress import track
from tokengeo.randomness import Stream, generator
from tokengeo.setup.fetched import FetchedModel, check_layer, fetched_model, preview_model
from tokengeo.setup.outputs import MODEL
from tokengeo.store.arrays import write_arrays
from tokengeo.store.outputs import ArrayStore, Table
from tokengeo.studies.chess import outputs
from tokengeo.studies.chess.config import STUDY, ChessConfig
from tokengeo.studies.chess.games.prompts import position_prompts, prompt_template
from tokengeo.studies.chess.stages.probe_games import preview_games
from tokengeo.studies.chess.stages.select_sweep import swept_models

SWEPT_LAYERS = 8
VERSION = 1


@dataclass(frozen=True)
class Params:
    """The settings of one shard, which takes every `shards`-th game."""

    dtype: str
    chat: Chat
    template: str
    shard: int
    shards: int
    layers: list[int] | None  # None: the sweep's pick, or for the sweep itself, evenly spaced
    untrained_seed: int | None = None

    @classmethod
    def for_probes(cls, config: ChessConfig, job: Wildcards) -> "Params":
        model = config.models[job.model]
        params = cls(
            dtype=model.dtype,
            chat=Chat.of(model),
            template=prompt_template(config),
            shard=job.shard,
            shards=config.probe_set.shards,
            layers=[model.layer] if model.layer else None,
        )
        if most_tokens := config.probes.completion_tokens:
            seed = config.seed_of("probe_splits")
            return CompletionParams(**vars(params), most_tokens=most_tokens, seed=seed)
        return params

    @classmethod
    def for_sweep(cls, config: ChessConfig, job: Wildcards) -> "Params":
        sweep = config.sweep
        return replace(cls.for_probes(config, job), shards=sweep.shards, layers=sweep.layers)

    @classmethod
    def for_untrained(cls, config: ChessConfig, job: Wildcards) -> "Params":
        return replace(cls.for_probes(config, job), untrained_seed=config.seed_of("controls"))


@dataclass(frozen=True, kw_only=True)
class CompletionParams(Params):
    """Read a token of each position's greedy completion, in place of the prompt's last."""

    most_tokens: int
    seed: int

    def distance(self, game: int, ply: int) -> int:
        """Which token, from 1. The draw knows nothing of the board, or of the shard."""
        rng = generator(self.seed, Stream.COMPLETION_TOKENS, game, ply)
        return int(rng.integers(1, self.most_tokens, endpoint=True))


def run(positions: Table, output: ArrayStore, job: Job, params: Params) -> None:
    from tokengeo.models.activations import last_token_residuals
    from tokengeo.models.description import stop_tokens
    from tokengeo.models.language_model import job_model
    from tokengeo.models.own_tokens import continue_greedily

    fetched = fetched_model(job.path(MODEL))
    layers = _layers(job, params, fetched.description.layers)
    fetched.description.check_layer(layers[-1], "The layer")

    rows = job.table(positions)
    rows = rows[rows["game"].isin(rows["game"].unique()[params.shard :: params.shards])]
    moves = job.table(outputs.PROBE_GAMES).set_index("game")["moves"]
    tokenizer = params.chat.tokenizer(fetched.folder)
    games = [
        [tokenizer.prompt(text) for text in position_prompts(params.template, moves[game], plies)]
        for game, plies in rows.groupby("game")["ply"]
    ]
    longest = max((len(prompt) for game in games for prompt in game), default=0)
    _check_length(
        fetched, longest, params.most_tokens if isinstance(params, CompletionParams) else None
    )

    model = job_model(fetched.folder, params.dtype, job.runtime.device, params.untrained_seed)
    y = np.empty((len(rows), len(layers), fetched.description.width), np.float32)
    done = 0
    for prompts in track(games, "games read"):
        here, texts = slice(done, done + len(prompts)), prompts
        if isinstance(params, CompletionParams):
            lengths = list(map(params.distance, rows["game"].iloc[here], rows["ply"].iloc[here]))
            stops = stop_tokens(fetched.folder) | tokenizer.end_tokens()
            written = continue_greedily(model, prompts, lengths, stops, job.runtime)
            texts = [prompt + tokens for prompt, tokens in zip(prompts, written, strict=True)]
        y[here] = last_token_residuals(model, texts, layers)
        done += len(prompts)
    with write_arrays(job.outputs[output], {"device": model.device}) as store:
        for name in ("row", "game", "ply"):
            store.put(name, ["row"], rows[name])
        store.put("layer", ["layer"], layers)
        store.put("y", ["row", "layer", "dim"], y)


def _layers(job: Job, params: Params, model_layers: int) -> list[int]:
    if params.layers:
        return sorted(set(params.layers))
    if outputs.LAYER in job.inputs:
        return [job.record(outputs.LAYER)["layer"]]
    spaced = np.ceil(np.arange(1, SWEPT_LAYERS + 1) * model_layers / SWEPT_LAYERS)
    return sorted(set(spaced.astype(int).tolist()))


def check(config: ChessConfig, job: Wildcards) -> None:
    """The model must have the layers that are asked for, and room for a whole game."""
    model = config.models[job.model]
    preview = preview_model(config, job.model)
    check_layer(config, job)
    if not model.layer and config.sweep.layers:
        preview.description.check_layer(max(config.sweep.layers), "An entry of sweep.layers")
    tokenizer, template = Chat.of(model).tokenizer(preview.folder), prompt_template(config)
    for moves in preview_games(config):
        (text,) = position_prompts(template, moves, [len(moves.split())])
        _check_length(preview, len(tokenizer.prompt(text)), config.probes.completion_tokens)


def _check_length(model: FetchedModel, prompt_tokens: int, completion_tokens: int | None) -> None:
    what, advice = "The longest prompt of the probe set", "Lower games.plies."
    if completion_tokens:
        what = f"{what}, with its completion,"
        advice = "Lower games.plies or probes.completion_tokens."
    model.description.check_length(prompt_tokens + (completion_tokens or 0), what, advice)


def _shard_count(config: ChessConfig) -> int:
    return config.probe_set.shards


_probe_shards = per_shard(per_model(STUDY), _shard_count)

PROBE_STAGE: Stage[ChessConfig, Params] = Stage(
    name="probe_activations",
    jobs=_probe_shards,
    params=Params.for_probes,
    run=partial(run, outputs.POOL_ROWS, outputs.PROBE_ACTIVATIONS),
    version=VERSION,
    check=check,
)
UNTRAINED_STAGE = replace(
    PROBE_STAGE,
    name="untrained_activations",
    jobs=lambda config: _probe_shards(config) if config.claims.untrained_model else [],
    params=Params.for_untrained,
    run=partial(run, outputs.POOL_ROWS, outputs.UNTRAINED_ACTIVATIONS),
)
SWEEP_STAGE = replace(
    PROBE_STAGE,
    name="sweep_activations",
    jobs=per_shard(swept_models, lambda config: config.sweep.shards),
    params=Params.for_sweep,
    run=partial(run, outputs.SWEEP_ROWS, outputs.SWEEP_ACTIVATIONS),
)
