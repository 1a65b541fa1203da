"""One model's curves, forks, answers and flips in numbers."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from tokengeo.forks.counts import SwapCounts
from tokengeo.forks.curve_counts import CurveCounts
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, no_params, per_model
from tokengeo.store.files import write_record
from tokengeo.studies.questions.config import STUDY, QuestionsConfig
from tokengeo.studies.questions.outputs import (
    CURVES,
    FORKS,
    GRADED_QUESTIONS,
    GRADED_SWAPS,
    QUESTIONS,
    SUMMARY,
)
from tokengeo.studies.questions.sampled_swaps import with_sampling


def run(job: Job, params: None) -> None:
    answers, graded = job.table(FORKS.answers), job.table(GRADED_QUESTIONS)
    counts = SwapCounts.of(answers, job.table(FORKS.holonomy), job.record(FORKS.agreement))
    summary = {
        "questions": len(graded),
        "first_prompt": job.table(QUESTIONS, ["prompt"])["prompt"].iloc[0],
        "curves": _curves(job) if job.paths(CURVES.settled) else None,
        "parsed": int(graded["answer"].notna().sum()),
        "cut_off": int((graded["status"] == "cut_off").sum()),
        "graded": int(graded["right"].notna().sum()),
        "right": int(graded["right"].sum()),
        "forced_graded": int(graded["forced_right"].notna().sum()),
        "forced_right": int(graded["forced_right"].sum()),
        "swaps": asdict(counts),
        "flips": _flips(with_sampling(job, answers.merge(job.table(GRADED_SWAPS)))),
    }
    write_record(job.outputs[SUMMARY], summary)


def _curves(job: Job) -> dict[str, Any]:
    tables = job.table(CURVES.settled), job.table(CURVES.alternatives)
    return asdict(CurveCounts.of(*tables, FORKS.problem))


def _flips(swaps: pd.DataFrame) -> dict[str, Any]:
    """`others` are the swaps that were compared, and keep the greedy answer."""
    flips, others = swaps[swaps["significant"]], swaps[~swaps["significant"]]
    return {
        "questions": flips["question"].nunique(),
        "transitions": flips["transition"].value_counts().sort_index().to_dict(),
        "sampled": int(flips["size"].count()),
        "confirmed": int(flips["confirmed"].sum()),
        "others_sampled": int(others["size"].count()),
        "others_confirmed": int(others["confirmed"].sum()),
    }


STAGE: Stage[QuestionsConfig, None] = Stage(
    name="questions_summary", jobs=per_model(STUDY), params=no_params, run=run
)
