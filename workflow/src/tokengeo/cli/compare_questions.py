"""Runs or models side by side by question: accuracy, where the answer settles, and shared forks."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import reduce

import pandas as pd
from tabulate import tabulate

from tokengeo.notebook.curve_text import counted, joined
from tokengeo.notebook.runs import Run

MOST_ROWS, PROMPT_WIDTH, ANSWER_WIDTH = 50, 40, 12
ANSWERS, SETTLED = "questions/graded_questions", "questions/settled"
SHARED = {"places": "after the same text", "answer_pairs": "between the same two answers"}


@dataclass(frozen=True)
class _Side:
    """One model of one run. Questions go by their prompts, since their numbers may differ."""

    questions: pd.DataFrame
    # For each question that has a curve, what tells its forks apart.
    places: dict[Hashable, set[Hashable]]
    answer_pairs: dict[Hashable, set[Hashable]]

    @classmethod
    def of(cls, run: Run, model: str) -> "_Side":
        graded = run.table(ANSWERS, model).merge(run.table("questions")[["question", "prompt"]])
        graded = graded.astype({"right": "boolean", "forced_right": "boolean"})
        if run.config["questions"]["force"]:
            graded = graded.fillna(
                {"answer": graded["forced_answer"], "right": graded["forced_right"]}
            )
        graded = graded.assign(repeat=graded.groupby("prompt").cumcount())
        questions = graded.set_index(["prompt", "repeat"])[["question", "answer", "right", "truth"]]
        if SETTLED not in run.names(model):
            return cls(questions.assign(step=None, length=None, forks=None), {}, {})

        settled = run.table(SETTLED, model).set_index("question")[["step", "length", "forks"]]
        key_of = dict(zip(questions["question"], questions.index, strict=True))
        texts = run.table("questions/completions/greedy", model).set_index("question")["text"]
        side = cls(questions.join(settled, on="question"), {}, {})
        for number in settled.index:
            side.places[key_of[number]], side.answer_pairs[key_of[number]] = set(), set()
        for fork in run.table("questions/forks", model).to_dict("records"):
            key = key_of[fork["question"]]
            side.places[key].add(texts[fork["question"]][: fork["character"]])
            side.answer_pairs[key].add(frozenset((fork["answer"], fork["other_answer"])))
        return side


def compare_questions(runs: Mapping[str, Run]) -> list[str]:
    """Paragraphs; none unless two models, of these runs by label, have answered questions."""
    sides = {
        model if len(runs) == 1 else f"{label}: {model}": _Side.of(run, model)
        for label, run in runs.items()
        for model in run.models
        if ANSWERS in run.names(model)
    }
    if len(sides) < 2:
        return []
    common = reduce(
        lambda left, right: left[left.isin(right)],
        (side.questions.index for side in sides.values()),
    )
    if common.empty:
        return ["No question was asked of all of them in the same words."]
    tables = {name: side.questions.loc[common] for name, side in sides.items()}
    shared = {
        kind: pd.Series([_shared(kind, key, sides) for key in common], common, float)
        for kind in SHARED
    }
    return [_totals(tables, shared), _by_question(tables, shared)]


def _shared(kind: str, key: Hashable, sides: Mapping[str, _Side]) -> int | None:
    own = [getattr(side, kind).get(key) for side in sides.values()]
    return None if None in own else len(set.intersection(*own))


def _totals(tables: Mapping[str, pd.DataFrame], shared: Mapping[str, "pd.Series[float]"]) -> str:
    def column(table: pd.DataFrame) -> list[str]:
        graded, curves = table.dropna(subset="truth"), table.dropna(subset="length")
        settles = (curves["step"] / curves["length"]).dropna()
        return [
            f"{graded['right'].sum()} of {len(graded)} ({graded['right'].sum() / len(graded):.0%})"
            if len(graded)
            else "-",
            f"{settles.median():.0%} of the completion" if len(settles) else "-",
            f"{(curves['forks'] > 0).sum()} of {len(curves)}" if len(curves) else "-",
        ]

    headings = ["right", "median place where the answer settles", "questions with a fork"]
    rows = zip(headings, *map(column, tables.values()), strict=True)
    first = f"{counted(len(next(iter(tables.values()))), 'question')} in common"
    lines = [str(tabulate(rows, [first, *tables], disable_numparse=True))]
    if shared["places"].notna().any():
        counts = (f"{shared[kind].sum():.0f} {words}" for kind, words in SHARED.items())
        lines.append(f"Forks that all share: {', and '.join(counts)}.")
    return "\n".join(lines)


def _by_question(
    tables: Mapping[str, pd.DataFrame], shared: Mapping[str, "pd.Series[float]"]
) -> str:
    first = next(iter(tables.values()))
    answers = pd.concat([table["answer"] for table in tables.values()], axis=1)
    agree = (answers.nunique(axis=1, dropna=False) == 1).to_numpy()
    rows = []
    for place in sorted(agree.argsort(kind="stable")[:MOST_ROWS]):
        prompt = " ".join(first.index[place][0].split())
        counts = [shared[kind].iloc[place] for kind in SHARED]
        rows.append(
            [
                f"{first['question'].iloc[place]} {_short(prompt, PROMPT_WIDTH)}",
                *(_cell(table.iloc[place]) for table in tables.values()),
                "-" if pd.isna(counts[0]) else "{:.0f}, {:.0f}".format(*counts),
            ]
        )
    headings = ["question", *tables, "shared: text, answers"]
    table = str(tabulate(rows, headings, disable_numparse=True))
    if len(first) <= MOST_ROWS:
        return table
    return (
        f"{table}\nThese are {MOST_ROWS} of the questions, chosen first where the answers differ. "
        f"The table {SETTLED} has all."
    )


def _cell(row: "pd.Series[float]") -> str:
    answer = "no answer" if pd.isna(row["answer"]) else _short(str(row["answer"]), ANSWER_WIDTH)
    parts = [
        answer if pd.isna(row["right"]) else f"{answer} ({'right' if row['right'] else 'wrong'})"
    ]
    if pd.notna(row["step"]):
        parts.append(f"settled at {row['step']:.0f}/{row['length']:.0f}")
    if pd.notna(row["forks"]):
        parts.append(counted(int(row["forks"]), "fork"))
    return ", ".join(parts)


def _short(text: str, width: int) -> str:
    return joined([[text if len(text) <= width else f"{text[: width - 1]}…"]])
