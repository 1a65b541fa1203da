"""The sections of the config that all studies share: each key's type, default and meaning."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

from tokengeo.config.fields import Count, Name, Positive, Section, Whole
from tokengeo.config.forks import Holonomy
from tokengeo.config.private import check_url, without_secrets

ModelPath = Literal["fast", "plain", "unbatched"]


class Size(Section):
    """What a plan needs to know of a model."""

    parameters: Positive = Field(description="Number of weights.")
    layers: Count = Field(description="Number of blocks.")
    width: Count = Field(description="Width of the residual stream.")
    key_width: Count = Field(description="Key-value heads times the size of a head.")
    path: ModelPath = Field("fast", description="How transformers runs it; see docs/models.md.")


class Model(Section):
    """One model, and how it is run."""

    source: str = Field(
        min_length=1,
        description="A Hugging Face id, a local folder, `tiny:FAMILY` for random weights, or "
        "`reference:NAME` for a model that the run trains.",
    )
    revision: str | None = Field(None, description="Commit, tag or branch on Hugging Face.")
    studies: list[str]  # `studies.registry` says which there are
    layer: Count | None = Field(
        None, description="The block whose output is `y`, from 1. Null: the sweep picks it."
    )
    dtype: Literal["float32", "bfloat16", "float16"] = Field(
        "float32", description="Precision of the weights."
    )
    backend: Literal["transformers", "vllm", "server"] = Field(
        "transformers", description="What generates completions. Activations use transformers."
    )
    url: str | None = Field(
        None, description="For `backend: server`: its address, such as `http://node7:8000/v1`."
    )
    served_name: str | None = Field(
        None, min_length=1, description="The server's name for the model. Null: `source`."
    )
    chat_template: bool = Field(True, description="Use the model's chat template, if it has one.")
    chat_template_kwargs: dict[str, JsonValue] = Field(
        {}, description="Variables of the chat template, such as `{enable_thinking: false}`."
    )
    system_prompt: str | None = Field(None, description="Null: the chat template's own.")
    device: Literal["auto", "cpu", "cuda", "mps"] = Field(
        "auto", description="`auto` takes CUDA, then MPS, then the CPU."
    )
    gpus: Count = Field(1, description="GPUs per job, unless `device` is `cpu` or `mps`.")
    size: Size | None = Field(
        None, description="Lets `tokengeo plan` and dry runs work before the model is fetched."
    )

    @model_validator(mode="after")
    def _server_has_an_address(self) -> Self:
        if self.url is not None:
            check_url(self.url)
        if self.backend == "server" and not self.url:
            raise ValueError("a server needs its `url`")
        if self.backend != "server" and (self.url or self.served_name):
            raise ValueError("`url` and `served_name` are only for `backend: server`")
        return self

    @property
    def backend_dtype(self) -> str:
        """The precision in which completions are generated. A server has its own."""
        return "" if self.url else self.dtype


class Vllm(Section):
    """Settings of the vLLM backend."""

    python: str | None = Field(
        None, description="A site's interpreter that has vLLM. Null: build `envs/vllm.txt`."
    )
    batch_invariant: bool = Field(True, description="Ask for it on GPUs that support it.")
    engine: dict[str, Any] = Field(
        {}, description="Further arguments of `vllm.LLM`. A token or a key is not stored."
    )
    environment: dict[str, str] = Field(
        {}, description="Environment variables of the engine. None is stored."
    )


CPU_CACHE_GB = 2.0


class Resources(Section):
    """Limits on one job. None of them changes a result."""

    threads: Count = Field(8, description="Cores of a job that can use several.")
    side_by_side: Count = Field(
        1,
        description="Without a cluster, such jobs share the cores so that this many run at once. "
        "Each may hold a copy of the model.",
    )
    batch_size: Count = Field(192, description="Sequences that transformers decodes at once.")
    cache_gb: Positive | None = Field(
        None,
        description="Budget of transformers' key-value cache. "
        f"Null: what is free on the GPUs, or {CPU_CACHE_GB:g} without CUDA.",
    )
    job_hours: Positive | None = Field(
        8.0,
        description="Shards share a job, and a load of the model, up to this much work. "
        "Null: a job for each shard.",
    )
    server_requests: Count = Field(
        64, le=1000, description="Requests that a job has open at a server at once."
    )
    server_timeout: Positive = Field(
        600.0, description="Seconds after which a server that completes no request stops the job."
    )

    @property
    def planned_cache_gb(self) -> float:
        """The memory to count on for the cache, before any GPU is seen."""
        return self.cache_gb or CPU_CACHE_GB


class Plots(Section):
    """Settings of the figures."""

    dpi: Count = Field(130, le=1200, description="Resolution of PNG figures.")


class Seeds(Section):
    """Seeds for parts of a run, so that one part can vary while the others' results are kept."""

    games: Whole | None = Field(
        None, description="Seeds the games, positions and questions. Null: `seed`."
    )
    probe_splits: Whole | None = Field(
        None, description="Seeds the probes' splits and examples. Null: `seed`."
    )
    controls: Whole | None = Field(
        None, description="Seeds the random controls and the resampling. Null: `seed`."
    )


class CoreConfig(Section):
    """What the core reads. Each study adds its sections in a subclass."""

    run: Name = Field("default", description="The folder under `results/`.")
    seed: Whole = Field(0, description="Seeds every random choice.")
    seeds: Seeds = Seeds()
    models: dict[Name, Model]
    holonomy: Holonomy = Holonomy()
    plots: Plots = Plots()
    vllm: Vllm = Vllm()
    resources: Resources = Resources()

    def stored(self) -> dict[str, Any]:
        """As a run records it: with no secret, and without `run`, since its folder names it."""
        values = self.model_dump(mode="json", exclude={"run"})
        return values | {"vllm": without_secrets(values["vllm"])}

    def studying(self, study: str) -> list[str]:
        """The names of the models in a study."""
        return [name for name, model in self.models.items() if study in model.studies]

    def generates(self, model: str) -> bool:
        """Whether some study has the model's backend generate. Such a study overrides this."""
        return False

    def stand_in(self, model: str) -> Path | None:
        """If a study trains the model, it overrides this to give an untrained one of its shape."""
        return None

    def seed_of(self, part: Literal["games", "probe_splits", "controls"]) -> int:
        """The part's own seed, or else the run's."""
        own: int | None = getattr(self.seeds, part)
        return self.seed if own is None else own
