"""Blurriness and holonomy at every step of a greedy completion."""

import numpy as np
import xarray as xr

from tokengeo.errors import UserError
from tokengeo.forks.spaces import NO_Q
from tokengeo.models.chat import Chat
from tokengeo.notebook.arguments import MODEL, Source, checked_prompt, config_of
from tokengeo.notebook.model_process import trace_steps
from tokengeo.notebook.worker import with_model


def trace(
    model: Source,
    prompt: str,
    *,
    layer: int | None = None,
    max_new_tokens: int = 32,
    epsilon: float = 1e-3,
    chat_template: bool = True,
    revision: str | None = None,
    dtype: str = "float32",
    device: str = "auto",
) -> xr.Dataset:
    """`model` is a source as in a config, and stays loaded. Without a `layer`, the middle one."""
    settings = {
        "layer": layer,
        "chat_template": chat_template,
        "revision": revision,
        "dtype": dtype,
        "device": device,
    }
    config = config_of(
        model, settings, questions={"max_new_tokens": max_new_tokens}, holonomy={"epsilon": epsilon}
    )
    entry, limit = config.models[MODEL], config.questions.max_new_tokens
    prompt = checked_prompt(prompt, "The prompt")
    layer, found = with_model(entry, trace_steps, Chat.of(entry), prompt, limit, entry.layer)

    if found["z"].shape != found["y_greedy"].shape:
        raise UserError(f"There is no q to trace: {NO_Q}. `forks` gives the blurriness.")
    from tokengeo.geometry.rotation import holonomy

    charge = 4 * found["p1"] * found["p2"]
    modes = [
        holonomy(found["z"], found["v1"], found["v2"], charge, slope, epsilon)
        for slope in (found["g"], None)
    ]
    q = np.array([[mode.displace(found[y]) for y in ("y_greedy", "y_branch")] for mode in modes])
    return xr.Dataset(
        {
            **{name: (("step", "dim")[: values.ndim], values) for name, values in found.items()},
            "charge": ("step", charge),
            "blurriness": ("step", modes[0].blurriness),
            "angle": (("step", "charge_mode"), np.column_stack([mode.angle for mode in modes])),
            "q": (("step", "charge_mode", "residual", "dim"), q.transpose(2, 0, 1, 3)),
        },
        {"charge_mode": ["varying", "frozen"], "residual": ["greedy", "branch"]},
        {"layer": layer, "epsilon": epsilon},
    )
