from pathlib import Path

from tokengeo.config.snakemake_config import workflow_config
from tokengeo.errors import exit_on_user_error
from tokengeo.migration.format_1 import adopt
from tokengeo.pipeline.snakemake_rules import Rules
from tokengeo.setup.fetched import model_size
from tokengeo.studies.registry import CLOSING, EVERYTHING, STAGES, TARGETS, Config

with exit_on_user_error():
    files = [Path(file) for file in workflow.configfiles]
    # The demo's values must not leak into a config of the user's.
    has_own_source = files or workflow.modifier.parent_modifier is not None
    stands_alone = workflow.config_settings.configfiles or (has_own_source and "models" in config)
    checked = workflow_config(config, files, Config, over_default=not stands_alone)
    pipeline = Rules(workflow, checked, STAGES, adopt, model_size, CLOSING)


wildcard_constraints:
    model="[^/]+",
    shard="[0-9]+",
