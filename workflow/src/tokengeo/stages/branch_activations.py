"""One shard of what the holonomy needs at every swap, so that later stages need no model."""

import numpy as np

from tokengeo.models.activations import swap_activations, token_rows, volumes
from tokengeo.models.language_model import LanguageModel
from tokengeo.progress import track
from tokengeo.stages.fetched import fetched_model
from tokengeo.stages.job import Job
from tokengeo.store.arrays import write_arrays
from tokengeo.store.files import read_record
from tokengeo.store.tables import read_table


def run(job: Job, *, dtype: str, layer: int | None) -> None:
    folder, description = fetched_model(job.input("model"))
    layer = layer or int(read_record(job.input("layer"))["layer"])
    description.check_layer(layer, "The layer")
    greedy = read_table(job.input("greedy"), ["game", "prompt", "tokens", "runner_up"]).set_index(
        "game"
    )
    swaps = read_table(job.input("swaps"), ["game", "step", "token1", "token2"])
    model = LanguageModel(folder, dtype, job.runtime["device"])

    vectors = ("z", "g", "y_greedy", "y_branch")
    arrays: dict[str, np.ndarray] = {
        name: np.empty((len(swaps), description.width), np.float32) for name in vectors
    }
    arrays |= {name: np.empty(len(swaps)) for name in ("p1", "p2", "entropy")}
    arrays["top_pair_agrees"] = np.empty(len(swaps), bool)
    matrices = {"embedding": model.embedding, "unembedding": model.unembedding}
    step_games: list[object] = []
    step_volumes: dict[str, list[float]] = {name: [] for name in matrices}
    for game, of_game in track(list(swaps.groupby("game")), "positions read"):
        prompt, tokens, others = (greedy[name][game].tolist() for name in greedy.columns)
        steps, runners_up = of_game["step"].tolist(), of_game["token2"].tolist()
        found = swap_activations(model, prompt, tokens, steps, runners_up, layer)
        z = found.pop("z_by_step")
        step_games += [game] * len(z)
        for name, matrix in matrices.items():
            step_volumes[name].extend(volumes(z, matrix, tokens, others))
        for name, values in found.items():
            arrays[name][of_game.index] = values

    used = np.union1d(swaps["token1"], swaps["token2"])
    with write_arrays(job.output("activations"), {"layer": layer, "device": model.device}) as store:
        for name in swaps.columns:
            store.put(name, ["swap"], swaps[name])
        for name, values in arrays.items():
            store.put(name, ["swap", "dim"][: values.ndim], values)
        store.put("token", ["token"], used)
        store.put("step_game", ["greedy_step"], np.array(step_games, np.int64))
        for name, matrix in matrices.items():
            store.put(name, ["token", "dim"], token_rows(matrix, used.tolist()))
            store.put(f"{name}_volume", ["greedy_step"], step_volumes[name])
