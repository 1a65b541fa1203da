"""One model's curves, and the samples at their forks, as the report's explorer shows them."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import pandas as pd

from tokengeo.forks.curve_counts import only_in_answering
from tokengeo.forks.explorer import Entry
from tokengeo.pipeline.job import Job
from tokengeo.report.curves.view import curve_view
from tokengeo.report.summaries import records
from tokengeo.studies.questions.outputs import CURVES, FORKS, QUESTIONS

PROMPT_LENGTH, SAMPLE_LENGTH, CONTEXT_LENGTH = 4000, 600, 120
SAMPLES_A_SIDE = 3
COUNTED_ANSWERS = 6
STRETCHES = 100  # of the chart, each of which a click finds in the text
SIDES = ("taken", "other")


def shown_questions(job: Job) -> dict[int, Entry]:
    """The prompt and the truth of each."""
    return {
        row["question"]: {"prompt": _clipped(row["prompt"], PROMPT_LENGTH), "truth": row["truth"]}
        for row in records(job.table(QUESTIONS, ["question", "prompt", "truth"]))
    }


def shown_curves(job: Job, questions: Mapping[int, Entry]) -> Iterator[tuple[int, Entry]]:
    """Each with its question's number. Those with the largest forks come first."""
    texts = job.table(FORKS.greedy, ["question", "text"]).set_index("question")["text"]
    forks, settled = job.table(CURVES.forks), job.table(CURVES.settled)
    steps = job.table(CURVES.steps, ["question", "step", "character"])
    tables = steps, job.table(CURVES.curve), forks, job.table(CURVES.sentences), settled
    drawn_rows = [_by_question(table) for table in tables]
    samples = _by_question(job.table(CURVES.fork_samples))
    answering = _by_question(only_in_answering(job.table(CURVES.alternatives), "question"))

    largest = forks.groupby("question")["size"].max().reindex(settled["question"], fill_value=0)
    for number in largest.sort_values(ascending=False, kind="stable").index.tolist():
        own_steps, *others = (rows(number) for rows in drawn_rows)
        view = curve_view(texts[number], own_steps, *others)
        for fork in view["forks"]:
            fork["before"] = texts[number][: fork["character"]][-CONTEXT_LENGTH:]
            own = _at(fork, samples(number))
            fork["counts"] = _counts(own)
            fork["examples"] = [_examples(own[own["side"] == side]) for side in SIDES]
        entry = questions[number] | {
            "view": view,
            "stretches": _stretches(own_steps, view["length"], len(texts[number])),
            "only_in_answering": answering(number)["step"].tolist(),
        }
        yield number, entry


def _by_question(table: pd.DataFrame) -> Callable[[int], pd.DataFrame]:
    places, rest = table.groupby("question").indices, table.drop(columns="question")
    return lambda number: rest.iloc[places.get(number, [])]


def _stretches(steps: pd.DataFrame, tokens: int, characters: int) -> list[int]:
    """Where in the text each of the chart's equal stretches starts, and where the last ends."""
    places = np.linspace(0, tokens, min(tokens, STRETCHES) + 1)
    found = np.interp(places, [*steps["step"], tokens], [*steps["character"], characters])
    return [round(character) for character in found]


def _at(fork: Entry, samples: pd.DataFrame) -> pd.DataFrame:
    """A sentence's fork has no token, and is the only one at its step."""
    own: pd.Series[bool] = samples["step"] == fork["step"]
    if fork["token"] is not None:
        own &= samples["token"] == fork["token"]
    return samples[own]


def _counts(samples: pd.DataFrame) -> Entry:
    """How many samples of each side give the commonest answers, the rest, and none."""

    def by_side(chosen: "pd.Series[bool]") -> list[int]:
        return [int((chosen & (samples["side"] == side)).sum()) for side in SIDES]

    answers = samples["answer"]
    common = answers.value_counts().index[:COUNTED_ANSWERS]
    return {
        "answers": [[answer, *by_side(answers == answer)] for answer in common],
        "rest": by_side(answers.notna() & ~answers.isin(common)),
        "none": by_side(answers.isna()),
    }


def _examples(samples: pd.DataFrame) -> list[Entry]:
    """The first sample of each of the commonest answers, and then their second ones."""
    by_answer = samples.groupby("answer", dropna=False)
    ranked = samples.assign(turn=by_answer.cumcount(), rarity=-by_answer["side"].transform("size"))
    chosen = ranked.sort_values(["turn", "rarity"]).head(SAMPLES_A_SIDE)
    rows = records(chosen[["text", "finish", "answer", "right"]])
    return [row | {"text": _clipped(row["text"], SAMPLE_LENGTH)} for row in rows]


def _clipped(text: str, length: int) -> tuple[str, int, str]:
    """Its start, the number of characters left out, and its end."""
    if len(text) <= 1.1 * length:
        return text, 0, ""
    head = 2 * length // 3
    return text[:head], len(text) - length, text[head - length :]
