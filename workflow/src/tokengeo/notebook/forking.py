"""The forks of a few questions, without a config or a run."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from dataclasses import asdict, replace
from typing import Any

import pandas as pd
from pydantic import JsonValue

from tokengeo.config.schema import Model
from tokengeo.config.user_code import UserFunction
from tokengeo.errors import UserError
from tokengeo.forks.comparison import Grader
from tokengeo.forks.curves.continuing import CurveRule, Drawing, Row
from tokengeo.forks.curves.rows import curve_rows
from tokengeo.forks.curves.sampled import SampledBase, spend
from tokengeo.forks.search import SwapRule
from tokengeo.forks.stages import parse_answers
from tokengeo.forks.task import Cue
from tokengeo.models.chat import Chat
from tokengeo.notebook.arguments import MODEL, Source, checked_prompt, config_of
from tokengeo.notebook.found_forks import FoundForks
from tokengeo.notebook.model_process import (
    Asked,
    Bases,
    curve_steps,
    sample_round,
    search_questions,
)
from tokengeo.notebook.swap_display import Swaps
from tokengeo.notebook.worker import with_model
from tokengeo.store.outputs import Table
from tokengeo.studies.questions.answers.own_rules import AnswerFunction, FunctionRule
from tokengeo.studies.questions.config import Questions, QuestionsConfig
from tokengeo.studies.questions.outputs import CURVES, FORKS
from tokengeo.studies.questions.task import QuestionTask

_DEFAULT = Questions()


def forks(
    model: Source,
    prompts: str | Iterable[str],
    *,
    answer: str | AnswerFunction = _DEFAULT.answer,
    truth: object = None,
    fen: str | Iterable[str] | None = None,
    max_new_tokens: int = _DEFAULT.max_new_tokens,
    min_p2: float = _DEFAULT.min_p2,
    max_steps: int | None = _DEFAULT.max_steps,
    top_k: int = _DEFAULT.top_k,
    steps: str = _DEFAULT.steps,
    noise_floor_share: float = _DEFAULT.noise_floor_share,
    cue: str = _DEFAULT.cue,
    cue_tokens: int = _DEFAULT.cue_tokens,
    force: bool = _DEFAULT.force,
    budget: float = _DEFAULT.sampling.budget,
    seed: int = 0,
    layer: int | None = None,
    chat_template: bool = True,
    chat_template_kwargs: Mapping[str, JsonValue] | None = None,
    system_prompt: str | None = None,
    revision: str | None = None,
    dtype: str = "float32",
    device: str = "auto",
    url: str | None = None,
    served_name: str | None = None,
) -> pd.DataFrame:
    """The table that `Run.swaps` gives for a run of these questions. The model stays loaded.

    `truth`, and `fen` for the rule `move`, have one value for each prompt. `answer` may be a
    function from a text to its answer. The other arguments are the config's keys of those names.
    With the `url` of a server no weights are loaded, so `entropy` and `blurriness` are left out.
    """
    model_settings = {
        "layer": layer,
        "chat_template": chat_template,
        "chat_template_kwargs": chat_template_kwargs or {},
        "system_prompt": system_prompt,
        "revision": revision,
        "dtype": dtype,
        "device": device,
        "url": url,
        "served_name": served_name,
    }
    search_settings = {
        "max_new_tokens": max_new_tokens,
        "min_p2": min_p2,
        "max_steps": max_steps,
        "top_k": top_k,
        "steps": steps,
        "noise_floor_share": noise_floor_share,
        "cue": cue,
        "cue_tokens": cue_tokens,
        "force": force,
        "sampling": {"budget": budget},
    }
    config = config_of(model, model_settings, questions=search_settings, seed=seed)
    return Swaps(find_forks(config, prompts, answer, truth, fen, with_geometry=not url).table())


def find_forks(
    config: QuestionsConfig,
    prompts: object,
    rule: str | AnswerFunction,
    truth: object,
    fen: object,
    *,
    completion: str | None = None,
    least_tokens: int = 0,
    with_swaps: bool = True,
    with_geometry: bool = False,
) -> FoundForks:
    """Search in the worker, and read the answers here: a lambda cannot be sent to it.

    The budget is raised until it comes to `least_tokens` in all.
    """
    task = QuestionTask.of(Cue(config.questions.cue, config.questions.cue_tokens), rule)
    model = config.models[MODEL]
    questions = _questions(task, prompts, truth, fen)
    _check_rule(task, questions)

    asked = Asked(Chat.of(model), task.asking, config.questions.max_new_tokens)
    sent = questions[["question", "prompt"]]
    search = config.questions.model_copy(update={"count": len(questions)}).search
    curve = CurveRule.of(config.seed, search, config.questions, config.questions.sampling)
    swaps = SwapRule.of(config.seed, search, config.questions)
    how: SwapRule | Drawing = swaps if with_swaps else replace(swaps, min_p2=math.inf)
    searched = with_model(
        model,
        search_questions,
        asked,
        sent if completion is None else sent.assign(completion=completion),
        search,
        curve.drawing if config.questions.base == "sampled" else how,
        layer=model.layer,
        with_geometry=with_geometry,
    )
    graded = parse_answers.grade(
        FORKS,
        parse_answers.Params(task, search.uses_forced_answers),
        questions,
        [question.greedy for question in searched],
        [swap for question in searched for swap in question.swaps],
    )
    length = sum(len(question.greedy["tokens"]) for question in searched)
    curve = replace(curve, budget=max(curve.budget, least_tokens / length))
    graders = {
        number: Grader(task, question, search.uses_forced_answers)
        for number, question in task.problems(questions).items()
    }
    curves: dict[Table, list[Row]] = defaultdict(list)
    for shard in map(search.shard, range(search.shard_count if curve.budget else 0)):
        bases = Bases(asked, sent.iloc[list(shard)], {n: searched[n].greedy for n in shard}, curve)
        for sampled in _sampled(model, bases, graders):
            curves[CURVES.steps] += sampled.steps
            for table, rows in curve_rows(sampled, CURVES).items():
                curves[table] += rows
    return FoundForks(task, questions, searched, graded, curves, with_geometry)


def _sampled(model: Model, bases: Bases, graders: Mapping[int, Grader[Any]]) -> list[SampledBase]:
    rule = bases.rule
    sampled = {
        n: SampledBase(graders[n], FORKS, bases.completions[n], steps, rule.by_sentence)
        for n, steps in with_model(model, curve_steps, bases).items()
    }
    spend(sampled, lambda wanted, _: with_model(model, sample_round, bases, wanted), rule.budget)
    return list(sampled.values())


def _questions(task: QuestionTask, prompts: object, truth: object, fen: object) -> pd.DataFrame:
    """The study's table of questions."""
    texts = _listed(prompts, "prompts")
    if not texts:
        raise UserError("There is no prompt.")
    truths, fens = _one_for_each(truth, "truth", texts), _one_for_each(fen, "fen", texts)
    rows = []
    for number, given in enumerate(texts):
        name = f"Prompt {number}" if len(texts) > 1 else "The prompt"
        if not (prompt := checked_prompt(given, name)).strip():
            raise UserError(f"{name} is empty.")
        question = task.question(prompt, truths[number], fens[number])
        rows.append({"question": number, **asdict(question)})
    return pd.DataFrame(rows)


def _listed(values: object, name: str) -> list[Any]:
    # Iterating over these would give names, or values in no fixed order.
    if isinstance(values, Mapping | Set | pd.DataFrame):
        raise UserError(f"{name} should be one value or a list, not a {type(values).__name__}.")
    if isinstance(values, Iterable) and not isinstance(values, str | bytes):
        return list(values)
    return [values]


def _one_for_each(values: object, name: str, prompts: list[Any]) -> list[Any]:
    """With None wherever a value is missing."""
    listed = [None] * len(prompts) if values is None else _listed(values, name)
    if len(listed) != len(prompts):
        raise UserError(
            f"{name} needs one value for each prompt: {len(prompts)}, not {len(listed)}."
        )
    return [None if pd.isna(value) is True else value for value in listed]


def _check_rule(task: QuestionTask, questions: pd.DataFrame) -> None:
    """Raise now what reading the first answer would raise after the search."""
    if not isinstance(task.rule, FunctionRule):
        for question in task.problems(questions).values():
            task.read(question, "")
    elif isinstance(task.rule.function, UserFunction):  # it need not accept a made-up text
        task.rule.function.load()
