"""One model's answers and forks in numbers."""

from dataclasses import asdict

from tokengeo.forks.counts import SwapCounts
from tokengeo.pipeline.job import Job
from tokengeo.pipeline.stage import Stage, no_params, per_model
from tokengeo.store.files import write_record
from tokengeo.studies.questions.config import STUDY, QuestionsConfig
from tokengeo.studies.questions.outputs import (
    FORKS,
    GRADED_QUESTIONS,
    GRADED_SWAPS,
    SUMMARY,
)


def run(job: Job, params: None) -> None:
    answers, graded = job.table(FORKS.answers), job.table(GRADED_QUESTIONS)
    counts = SwapCounts.of(answers, job.table(FORKS.holonomy), job.record(FORKS.agreement))
    forks = answers[answers["significant"]].merge(job.table(GRADED_SWAPS), on=FORKS.swap_keys)
    summary = {
        "questions": len(graded),
        "parsed": int(graded["answer"].notna().sum()),
        "cut_off": int((graded["status"] == "cut_off").sum()),
        "graded": int(graded["right"].notna().sum()),
        "right": int(graded["right"].sum()),
        "forced_graded": int(graded["forced_right"].notna().sum()),
        "forced_right": int(graded["forced_right"].sum()),
        "swaps": asdict(counts),
        "questions_with_a_fork": forks["question"].nunique(),
        "transitions": forks["transition"].value_counts().sort_index().to_dict(),
        "screen": None,
    }
    write_record(job.outputs[SUMMARY], summary)


STAGE: Stage[QuestionsConfig, None] = Stage(
    name="questions_summary", jobs=per_model(STUDY), params=no_params, run=run
)
