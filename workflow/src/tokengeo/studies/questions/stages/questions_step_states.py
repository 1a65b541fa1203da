"""The residuals and the geometry's vectors at every step of the base completions."""

import math
from dataclasses import dataclass

import numpy as np

from tokengeo.forks.sentences import sentence_openers
from tokengeo.forks.stages.branch_activations import middle_layer
from tokengeo.forks.state.outputs import layer_array
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards
from tokengeo.progress import track
from tokengeo.setup.fetched import check_layer, fetched_model, preview_model
from tokengeo.setup.outputs import MODEL
from tokengeo.store.arrays import write_arrays
from tokengeo.studies.questions.config import QuestionsConfig
from tokengeo.studies.questions.outputs import FORKS, STATE
from tokengeo.studies.questions.search import SEARCH

DEFAULT_LAYER_COUNT = 4


@dataclass(frozen=True)
class Params:
    """Nothing of the sampling is among them, so another budget needs no new pass."""

    dtype: str
    y_layer: int | None
    layers: tuple[int, ...] | None
    by_sentence: bool

    @classmethod
    def from_config(cls, config: QuestionsConfig, job: Wildcards) -> "Params":
        model, named = config.models[job.model], config.questions.state_layers
        layers = None if named is None else tuple(sorted(set(named)))
        return cls(model.dtype, model.layer, layers, config.questions.steps == "sentences")

    def layers_of(self, depth: int) -> list[int]:
        """Those that are stored of a model with this many."""
        if self.layers is not None:
            return list(self.layers)
        parts = range(1, DEFAULT_LAYER_COUNT + 1)
        return sorted({math.ceil(depth * part / DEFAULT_LAYER_COUNT) for part in parts})


def run(job: Job, params: Params) -> None:
    from tokengeo.models.activations import FRAME, step_activations
    from tokengeo.models.language_model import job_model

    fetched = fetched_model(job.path(MODEL))
    depth, width = fetched.description.layers, fetched.description.width
    layers, y_layer = params.layers_of(depth), params.y_layer or middle_layer(depth)
    bases = job.table(FORKS.greedy, [FORKS.problem, "prompt", "tokens", "pieces"])
    steps = [_steps(pieces.tolist(), params.by_sentence) for pieces in bases["pieces"]]
    places = [[*own, len(tokens)] for own, tokens in zip(steps, bases["tokens"], strict=True)]
    counts = [len(own) for own in places]
    model = job_model(fetched.folder, params.dtype, job.runtime.device)

    attributes = {"y_layer": y_layer, "device": model.device}
    with write_arrays(job.outputs[STATE.states], attributes) as store:
        for layer in layers:
            store.create(layer_array(layer), ["state", "dim"], (sum(counts), width), np.float16)
        rms, geometry = np.empty((sum(counts), len(layers)), np.float32), []
        for number in track(range(len(bases)), "completions read"):
            prompt, tokens = (bases[name][number].tolist() for name in ("prompt", "tokens"))
            states, found = step_activations(model, prompt, tokens, steps[number], layers, y_layer)
            geometry.append(found)
            start = sum(counts[:number])
            for place, (layer, state) in enumerate(zip(layers, states, strict=True)):
                # Unscaled, some models' largest coordinates would overflow float16.
                scale = np.sqrt(np.vecdot(state, state) / width).clip(np.finfo(np.float32).tiny)
                rms[start : start + len(state), place] = scale
                store.fill(layer_array(layer), start, (state / scale[:, None]).astype(np.float16))

        store.put(FORKS.problem, ["state"], bases[FORKS.problem].repeat(counts))
        store.put("step", ["state"], np.concatenate(places))
        store.put("layer", ["layer"], np.array(layers, int))
        store.put("rms", ["state", "layer"], rms)
        store.put("vector", ["vector"], FRAME)
        for name, dims in _GEOMETRY.items():
            store.put(name, ["decision", *dims], np.concatenate([each[name] for each in geometry]))


# The first dimension of these is the states without each base's end.
_GEOMETRY = {
    "top_tokens": ["rank"],
    "top_probabilities": ["rank"],
    "entropy": [],
    "frame": ["vector", "coordinate"],
}


def _steps(pieces: list[str], by_sentence: bool) -> list[int]:
    return sorted({0, *sentence_openers(pieces)}) if by_sentence else list(range(len(pieces)))


def check(config: QuestionsConfig, job: Wildcards) -> None:
    """The model must have every layer that the config names."""
    check_layer(config, job)
    deepest = max(config.questions.state_layers or [1])
    description = preview_model(config, job.model).description
    description.check_layer(deepest, "The deepest of questions.state_layers")


STAGE: Stage[QuestionsConfig, Params] = Stage(
    name="questions_step_states",
    jobs=SEARCH.sampled_shards,
    params=Params.from_config,
    run=run,
    version=1,
    check=check,
)
