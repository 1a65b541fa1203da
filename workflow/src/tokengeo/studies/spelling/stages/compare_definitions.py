"""How much of a token's own definition survives each edit."""

from pathlib import Path

import pandas as pd

from tokengeo.models.sources import obtain
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, Wildcards, no_params, per_model
from tokengeo.setup.fetched import model_folder
from tokengeo.store.files import DamagedStoreError, read_record
from tokengeo.studies.spelling.config import STUDY, SpellingConfig
from tokengeo.studies.spelling.outputs import DEFINITION_TRIALS, DEFINITIONS, SENTENCE_MODEL


def run(job: Job, params: None) -> None:
    from tokengeo.models.sentences import similarities

    trials = job.table(DEFINITION_TRIALS).sort_values("trial", ignore_index=True)
    compared = trials.merge(reference_definitions(trials), on=["group", "token"], how="left")
    # Both comparisons go in one call, so that each text is embedded once.
    definitions = [*compared["definition"], *compared["definition"]]
    references = [*compared["own"], *compared["other"]]
    folder = model_folder(job.path(SENTENCE_MODEL))
    to_own, to_other = similarities(folder, definitions, references).reshape(2, -1)
    compared = compared.drop(columns=["own", "other"])
    job.write(DEFINITIONS, compared.assign(similarity=to_own, similarity_to_other=to_other))


def reference_definitions(trials: pd.DataFrame) -> pd.DataFrame:
    """By group and token: its `own` unedited definition, and that of the next one, `other`.

    Definitions by one model resemble each other, so the floor is not zero but another word's.
    """
    unedited = trials[trials["edit"] == "none"].drop_duplicates(["group", "token"])
    by_group = unedited.groupby("group")["definition"]
    following = by_group.shift(-1).fillna(by_group.transform("first"))
    other = following.where(by_group.transform("size") > 1, "")
    return unedited[["group", "token"]].assign(own=unedited["definition"], other=other)


def check(config: SpellingConfig, job: Wildcards) -> None:
    """Download the recorded commit: the record may come from a run that was made elsewhere."""
    source, runs = config.spelling.sentence_model, Path("results")
    own = _recorded_commits(source, [runs / config.run / SENTENCE_MODEL.path])
    for commit in own or _recorded_commits(source, list(runs.glob(f"*/{SENTENCE_MODEL.path}"))):
        obtain(source, commit, weights=True)


def _recorded_commits(source: str, paths: list[Path]) -> set[str]:
    commits = set()
    for path in paths:
        try:
            record = read_record(path)
        except (FileNotFoundError, DamagedStoreError):  # it is not reused, then
            continue
        if record["source"] == source and record["revision"]:
            commits.add(record["revision"])
    return commits


STAGE = Stage(
    name="compare_definitions", jobs=per_model(STUDY), params=no_params, run=run, check=check
)
