"""The rules as Snakemake reads them, for the commands that start no run."""

import contextlib
import io
import tempfile
from functools import cache

from tokengeo.paths import PROJECT
from tokengeo.pipeline.rule import Rule


@cache
def written_rules() -> tuple[Rule, ...]:
    """In the order of the stages. They are the same for every config."""
    from snakemake.api import SnakemakeApi
    from snakemake.settings.types import ConfigSettings, OutputSettings, ResourceSettings

    from tokengeo.rules.pipeline import PIPELINES

    settings = ConfigSettings(configfiles=[PROJECT / "config/tiny.yaml"])
    with (
        tempfile.TemporaryDirectory() as folder,  # for Snakemake's own files
        contextlib.chdir(folder),
        contextlib.redirect_stdout(io.StringIO()),
        SnakemakeApi(OutputSettings(dryrun=True)) as api,
    ):
        snakefile = PROJECT / "workflow/Snakefile"
        api.workflow(ResourceSettings(), settings, snakefile=snakefile).list_rules()
    return tuple(PIPELINES.popitem()[1].rules.values())
