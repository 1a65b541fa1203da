"""An answer curve as text for a terminal."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from tokengeo.notebook.answer_curve import AnswerCurve

BARS = " ▁▂▃▄▅▆▇█"
COLUMNS, ANSWERS, LABEL_WIDTH, SENTENCE_WIDTH = 60, 4, 12, 60
NO_ANSWER = "no answer"
Paragraph = list[str]


def curve_text(curve: "AnswerCurve") -> str:
    """The completion with its forks marked, a chart, and the forks."""
    return joined([marked_completion(curve.completion, curve.forks), *curve_paragraphs(curve)])


def joined(paragraphs: Iterable[Paragraph]) -> str:
    """Whatever a terminal might obey or hide is written as its escape, such as `\\x1b`."""

    def printable(line: str) -> str:
        return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)

    return "\n\n".join("\n".join(map(printable, lines)) for lines in paragraphs if lines)


def counted(number: int, noun: str) -> str:
    """Such as `1 fork` or `1,200 tokens`."""
    return f"{number} {noun}" if number == 1 else f"{number:,} {noun}s"


def marked_completion(text: str, forks: pd.DataFrame | None) -> Paragraph:
    """A number stands before each step that has a fork."""
    places = [] if forks is None else forks.drop_duplicates("step")["character"].tolist()
    for number, place in reversed(list(enumerate(places, start=1))):
        text = f"{text[:place]}«{number}»{text[place:]}"
    return [f"  {line}" if line else "" for line in text.split("\n")]


def curve_paragraphs(curve: "AnswerCurve") -> list[Paragraph]:
    """The chart, each fork, and what was spent."""
    (settled,) = curve.settled.to_dict("records")
    steps = enumerate((forks for _, forks in curve.forks.groupby("step")), start=1)
    return [
        _chart(curve, settled["length"]),
        *(_step(number, forks, curve.fork_samples) for number, forks in steps),
        _summary(curve, settled),
    ]


def _chart(curve: "AnswerCurve", length: int) -> Paragraph:
    named = curve.table.fillna({"answer": NO_ANSWER})
    chances = named.pivot_table("probability", index="step", columns="answer", aggfunc="sum")
    ranked = chances.mean().sort_values(ascending=False, kind="stable").index
    lines = {answer: chances[answer] for answer in ranked[:ANSWERS]}
    if len(rest := ranked[ANSWERS:]):
        lines[counted(len(rest), "other")] = chances[rest].sum(axis=1)
    # The step that each column shows. A short completion gets a column for each token.
    places = np.linspace(0, length, min(COLUMNS, length + 1)).round()
    rows = chances.index.searchsorted(places, side="right") - 1

    chart = [
        f"The chance of each answer, from before the first token to after the last ({length}):"
    ]
    for answer, chance in lines.items():
        label = answer if len(answer) <= LABEL_WIDTH else f"{answer[: LABEL_WIDTH - 1]}…"
        bars = "".join(BARS[round(each * (len(BARS) - 1))] for each in chance.iloc[rows])
        chart.append(
            f"  {label:>{LABEL_WIDTH}} {chance.iloc[0]:.2f} |{bars}| {chance.iloc[-1]:.2f}"
        )
    marks = [" "] * len(places)
    for number, step in reversed(list(enumerate(curve.forks["step"].unique(), start=1))):
        marks[places.searchsorted(step, side="right") - 1] = str(number) if number < 10 else "+"
    if len(curve.forks):
        chart.append(f"  {'forks':>{LABEL_WIDTH}}       {''.join(marks)}".rstrip())
    return chart


def _step(number: int, forks: pd.DataFrame, samples: pd.DataFrame) -> Paragraph:
    """The base's side, and then each other side with its size."""
    rows = forks.to_dict("records")
    own, is_sentence = samples[samples["step"] == rows[0]["step"]], pd.isna(rows[0]["token"])
    taken = rows[0]["taken"].strip() if is_sentence else rows[0]["taken"]
    cut = "…" if len(taken) > SENTENCE_WIDTH else ""
    lines = [f"«{number}» step {rows[0]['step']}: {taken[:SENTENCE_WIDTH]!r}{cut}"]
    for fork in rows:
        sides = own if is_sentence else own[own["token"] == fork["token"]]
        if fork is rows[0]:
            lines.append(f"      {_answers(sides, 'taken')}")
        other = "another sentence" if is_sentence else repr(fork["alternative"])
        size = f"size {fork['size']:.2f} (95%: {fork['low']:.2f} to {fork['high']:.2f})"
        lines.append(f"    or {other} (p {fork['probability']:.2f}), a fork of {size}")
        lines.append(f"      {_answers(sides, 'other')}")
    return lines


def _answers(samples: pd.DataFrame, side: str) -> str:
    counts = samples.loc[samples["side"] == side, "answer"].fillna(NO_ANSWER).value_counts()
    common = [f"{answer} ({count})" for answer, count in counts.head(3).items()]
    common += ["…"] * (len(counts) > 3)
    return f"answers in {counted(counts.sum(), 'sample')}: {', '.join(common)}"


def _summary(curve: "AnswerCurve", settled: dict[Any, Any]) -> Paragraph:
    spent = f"{counted(settled['samples'], 'sample')} ({counted(settled['tokens'], 'token')})"
    if len(curve.forks):
        lines = [f"{spent} confirm a fork at {counted(settled['forks'], 'step')}."]
    elif curve.alternatives.empty:
        lines = [f"No fork was confirmed by {spent}: no other token was likely enough to try."]
    else:
        size = settled["detectable_size"]
        reach = (
            "That is too few to rule out one of any size, so raise the budget."
            if pd.isna(size)
            else f"One of size {size:.2f} or more would most likely have been found."
        )
        lines = [f"No fork was confirmed by {spent}. {reach}"]
    unconfirmed = curve.alternatives[~curve.alternatives["fork"]]
    if len(steps := unconfirmed.loc[unconfirmed["differs_in_answering"], "step"].unique()):
        lines.append(
            "Samples differ only in how often an answer is read, which is no fork, at step "
            f"{', '.join(map(str, steps))}."
        )
    if pd.notna(settled["step"]):
        lines.append(
            f"The answer is settled from step {settled['step']:.0f} of {settled['length']}."
        )
    return lines
