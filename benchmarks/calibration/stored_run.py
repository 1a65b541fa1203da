"""One model's stored run, as the evidence that the geometry claims are tested on."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from tokengeo.config.loading import parse_config
from tokengeo.config.runtime import Runtime
from tokengeo.errors import UserError
from tokengeo.forks.claims.evidence import ForkEvidence
from tokengeo.migration.configs import upgraded_config
from tokengeo.migration.inventories import inventory_of
from tokengeo.pipeline.graph import Graph
from tokengeo.pipeline.job import Job
from tokengeo.rules.written import written_rules
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.studies.chess.config import STUDY
from tokengeo.studies.chess.outputs import FORKS, POSITIONS, PROBES
from tokengeo.studies.chess.search import CHESS
from tokengeo.studies.chess.stages import judge_chess
from tokengeo.studies.registry import Config

READ = (
    POSITIONS,
    PROBES,
    FORKS.greedy,
    FORKS.answers,
    FORKS.activations,
    FORKS.holonomy,
    FORKS.q,
    FORKS.steered,
)


@dataclass(frozen=True, kw_only=True)
class _FirstGames(ForkEvidence):
    """The swap search as it would be with fewer positions."""

    games: int

    @cached_property
    def swaps(self) -> pd.DataFrame:
        return super().swaps.query("problem < @self.games")

    @cached_property
    def steering(self) -> pd.DataFrame:
        return super().steering.query("problem < @self.games")


def stored_evidence(folder: Path, model: str, games: int | None = None) -> ChessEvidence:
    """Under the run's own settings. With `games`, only so many of its first positions."""
    inventory = inventory_of(folder)
    config = parse_config(upgraded_config(inventory.config), Config)
    if model not in config.models or STUDY not in config.models[model].studies:
        raise UserError(f"{folder} has no chess study of a model named {model}.")
    graph = Graph(written_rules(), config)
    judging = graph[f"{judge_chess.STAGE.name}/{model}"]
    inputs = {}
    for declared in READ:
        inputs[declared] = [file for file in graph.inputs(judging) if file.declared == declared]
        inventory.checked(file.path for file in inputs[declared])
    params = judge_chess.Params.from_config(config, judging.wildcards)
    forks = _FirstGames(
        job=Job(folder, inputs, {}, 1, Runtime()),
        study=CHESS,
        task=params.task,
        use_forced=params.use_forced,
        max_points=params.max_points,
        seed=params.seed,
        games=games or config.branching.positions,
    )
    evidence = ChessEvidence(
        forks=forks, charge_mode=params.charge_mode, negatives=params.negatives
    )
    if not evidence.has_points:
        raise UserError(f"{model} has too few points, or no trained probe.")
    return evidence
