"""A job's fingerprint: a digest of its stage's code, its settings and its inputs' contents.

It holds no path, and no model's name unless the job gathers several models.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from pydantic_core import to_jsonable_python

from tokengeo.config.schema import CoreConfig
from tokengeo.pipeline.job import InputFile
from tokengeo.pipeline.source_digest import source_digest
from tokengeo.pipeline.stage import AnyStage, Wildcards
from tokengeo.store.checksums import digest_of
from tokengeo.store.outputs import pattern_of

_cached_source_digest = cache(source_digest)


def stage_modules(stage: AnyStage) -> tuple[str, ...]:
    """The modules from which the stage's source is found."""
    run = stage.run.func if isinstance(stage.run, partial) else stage.run
    return (run.__module__, *stage.also_runs)


@dataclass(frozen=True)
class Recipe:
    """All that decides a job's outputs, besides its inputs."""

    code: str  # the stage's declared version, or else a digest of its source
    settings: dict[str, Any]

    @classmethod
    def of(cls, stage: AnyStage, config: CoreConfig, wildcards: Wildcards) -> "Recipe":
        """As the files that the config names stand now."""
        settings = to_jsonable_python(stage.params(config, wildcards)) or {}
        if stage.version is not None:
            return cls(f"version {stage.version}", settings)
        return cls(f"source {_cached_source_digest(*stage_modules(stage))}", settings)

    def fingerprint(
        self, inputs: Iterable[InputFile], contents: Mapping[str, str], outputs: Sequence[str]
    ) -> str:
        """`contents` has the digest of each input, by its path."""
        has_model = outputs[0].startswith("models/")
        read = [
            [file.declared.path, "" if has_model else file.model, contents[file.path]]
            for file in sorted(inputs, key=lambda file: file.declared.path)
        ]
        return digest_of([self.code, self.settings, read, sorted(map(pattern_of, outputs))])
