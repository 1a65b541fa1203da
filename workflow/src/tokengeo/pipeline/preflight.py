"""Find what would stop a run, before its first job."""

from collections.abc import Iterable

from tokengeo.config.schema import CoreConfig
from tokengeo.errors import UserError
from tokengeo.pipeline.graph import PlannedJob
from tokengeo.pipeline.stage import AnyStage, Wildcards


def run_checks(config: CoreConfig, jobs: Iterable[tuple[AnyStage, Wildcards]]) -> None:
    """Call each stage's `check`, once for each model that has one of these jobs."""
    one_each = {(wildcards.model, stage.name): (stage, wildcards) for stage, wildcards in jobs}
    # Checks without a model come first: they are quick, and need no download.
    for stage, wildcards in sorted(one_each.values(), key=lambda job: job[1].model):
        try:
            if stage.check:
                stage.check(config, wildcards)
        except UserError as error:
            if not wildcards.model:
                raise
            raise UserError(f"models.{wildcards.model}: {error}") from error


def check_users_files(config: CoreConfig, jobs: Iterable[PlannedJob]) -> None:
    """Only the checks of games and questions, which need no network and no model."""
    first = (job for job in jobs if not (job.rule.inputs or job.wildcards.model))
    local = (job for job in first if not (job.stage.is_gate or job.stage.downloads))
    run_checks(config, ((job.stage, job.wildcards) for job in local))
