"""The questions study's page, by its real stages, from made-up tables of curves and swaps."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import pandas as pd
from made_up_curves import MARKUP, OTHER_TOKEN, MadeUpCurve

from tokengeo.config.runtime import Runtime
from tokengeo.pipeline.job import InputFile, Job
from tokengeo.report.rendering import render_page
from tokengeo.store.arrays import write_arrays
from tokengeo.store.files import write_record
from tokengeo.store.tables import write_table
from tokengeo.studies.questions import page
from tokengeo.studies.questions.claims.outputs import Q_COMPONENTS
from tokengeo.studies.questions.galleries import GEOMETRY
from tokengeo.studies.questions.outputs import (
    CURVES,
    EXPLORER,
    FORKS,
    GRADED_QUESTIONS,
    GRADED_SWAPS,
    QUESTIONS,
    SUMMARY,
)
from tokengeo.studies.questions.stages import questions_explorer_data, questions_summary

SAMPLED = ("steps", "curve", "alternatives", "forks", "fork_samples", "sentences", "settled")
SEARCHED = (QUESTIONS, FORKS.greedy, FORKS.swaps, FORKS.answers, FORKS.holonomy)
GRADED = (GRADED_QUESTIONS, GRADED_SWAPS, Q_COMPONENTS)
ANSWERS = {"taken": ["7", "12", "12", "12", "12"], "other": ["7", None, "7", MARKUP, "7", "7"]}


class Swap(NamedTuple):
    step: int
    flips: bool | None = True
    token: int = OTHER_TOKEN
    rest: str = ""  # of its branch


@dataclass
class Question:
    """`unconfirmed` has the fields of further rows of the alternatives, by their step."""

    curve: MadeUpCurve
    swaps: tuple[Swap, ...] = ()
    unconfirmed: dict = field(default_factory=dict)
    has_curve: bool = True

    def rows(self, number):
        yield QUESTIONS, [{"prompt": f"How many pens has Ann, in case {number}?", "truth": "12"}]
        pieces, halves = self.curve.pieces, [0.5] * self.curve.length
        greedy = {"text": self.curve.text, "pieces": pieces, "runner_up_pieces": pieces[::-1]}
        yield FORKS.greedy, [greedy | {"p1": halves, "p2": halves}]
        yield GRADED_QUESTIONS, [{"status": "parsed", "answer": "12", "right": True}]
        for swap in self.swaps:
            yield from self._swap_rows(swap)
        if self.has_curve:
            yield from self._curve_rows()

    def _swap_rows(self, swap):
        key = {"step": swap.step, "rank": 2, "significant": swap.flips}
        text = self.curve.between(0, swap.step) + " add" + (swap.rest or self.curve.text[::-1])
        branch = {"token2": swap.token, "piece": " add", "text": text, "p1": 0.5, "p2": 0.4}
        yield FORKS.swaps, [key | branch]
        answers = {"greedy_answer": "12", "branch_answer": "7" if swap.flips else "12"}
        flags = {"cut_off": False, "noise_checked": False}
        yield FORKS.answers, [key | answers | flags | {"basis": "parsed"}]
        yield GRADED_SWAPS, [key | {"transition": "right to wrong" if swap.flips else None}]
        flags = {"top_pair_agrees": True, "degenerate": False, "used": bool(swap.flips)}
        yield FORKS.holonomy, [key | flags | {"blurriness": 0.3}]
        if swap.flips:
            dot = key | {"charge_mode": "frozen", "pc1": swap.step, "pc3": 0}
            yield (
                Q_COMPONENTS,
                [dot | {"residual": r, "pc2": ord(r[0])} for r in ("greedy", "branch")],
            )

    def _curve_rows(self):
        tables = self.curve.tables()
        yield from ((getattr(CURVES, name), table) for name, table in tables.items())
        tried = {"samples": 6, "fork": False, "differs_in_answering": False}
        small = tried | {"token": OTHER_TOKEN, "size": 0.1, "low": 0.0, "high": 0.4}
        others = [small | {"step": step} | own for step, own in self.unconfirmed.items()]
        yield CURVES.alternatives, others
        for fork in tables["forks"].to_dict("records"):
            yield CURVES.alternatives, [fork | tried | {"fork": True}]
            rest = self.curve.text[fork["character"] :]
            for side, answers in ANSWERS.items():
                sample = fork | {"side": side, "finish": "stop"}
                yield (
                    CURVES.fork_samples,
                    [
                        sample
                        | {"text": f"{side} {n}:{rest}", "answer": answer}
                        | {"right": answer and answer == "12"}
                        for n, answer in enumerate(answers)
                    ],
                )


def write_model(folder, model, questions):
    """Runs the two stages. Returns the files of the model, by their declarations."""
    rows = defaultdict(list)
    for number, question in enumerate(questions):
        for table, own in question.rows(number):
            if len(own):
                rows[table].append(pd.DataFrame(own).assign(question=number))
    sampled = [getattr(CURVES, name) for name in SAMPLED]
    predictors = GEOMETRY.declared_table("fork_predictors")
    tables = [*SEARCHED, *GRADED, predictors, *(sampled if rows[CURVES.settled] else [])]
    path_of = {
        each: folder / each.path.format(model=model, shard=0)
        for each in (*tables, FORKS.agreement, FORKS.activations, SUMMARY, EXPLORER)
    }
    for table in tables:
        write_table(path_of[table], table, _filled(table, rows[table]))
    write_record(path_of[FORKS.agreement], {"readable": 0, "agree": 0})
    of_step = [n for n, question in enumerate(questions) for _ in question.curve.pieces]
    with write_arrays(path_of[FORKS.activations]) as arrays:
        arrays.put("step_question", ["step"], of_step)
        arrays.put("embedding_volume", ["step"], [0.3] * len(of_step))

    files = {each: [InputFile(each, str(path), model)] for each, path in path_of.items()}
    job = Job(folder, {table: [] for table in sampled} | files, path_of, 1, Runtime())
    questions_summary.run(job, None)
    questions_explorer_data.run(job, questions_explorer_data.Params("embedding"))
    return files | {GEOMETRY.listings["fork_predictors"].table: files[predictors]}


def _filled(table, parts):
    """With null in the columns that the page does not read."""
    if not parts:
        return []
    rows = pd.concat(parts)
    names = [column.name for column in table.columns if not column.optional]
    return rows.assign(**{name: None for name in names if name not in rows})[names]


def write_page(folder, models, **recorded):
    """`models` has each one's questions. The page has no verdicts and no figures."""
    inputs = defaultdict(list)
    for model, questions in models.items():
        for declared, files in write_model(folder, model, questions).items():
            inputs[declared] += files
    job = Job(folder, inputs, {}, 1, Runtime())
    made_up = {"source": "made up", "revision": "0", "description": {"parameters": 7.6e9}}
    config = {"run": "made-up", "questions": {"file": "pens.csv"}}
    provenance = {"config": config, "models": dict.fromkeys(models, made_up | recorded)}
    provenance |= {"date": "2026-01-01", "git_commit": None, "python": "3", "packages": {}}
    study = replace(page.SECTIONS, galleries=())
    html = render_page(job, [study], {study.study: study.read(job, config)}, [], provenance)
    (folder / "report.html").write_text(html, encoding="utf-8")
    return folder / "report.html"
