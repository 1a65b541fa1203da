"""The forks of a few questions, without a config or a run."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import asdict
from typing import Any

import pandas as pd
from pydantic import JsonValue

from tokengeo.config.user_code import UserFunction
from tokengeo.errors import UserError
from tokengeo.forks.search import SwapRule
from tokengeo.forks.stages import parse_answers
from tokengeo.forks.task import Cue
from tokengeo.models.chat import Chat
from tokengeo.notebook.arguments import MODEL, Source, checked_prompt, config_of
from tokengeo.notebook.found_forks import FoundForks
from tokengeo.notebook.model_process import search_questions
from tokengeo.notebook.worker import with_model
from tokengeo.studies.questions.answers.own_rules import AnswerFunction, FunctionRule
from tokengeo.studies.questions.config import Questions, QuestionsConfig
from tokengeo.studies.questions.outputs import FORKS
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
    seed: int = 0,
    layer: int | None = None,
    chat_template: bool = True,
    chat_template_kwargs: Mapping[str, JsonValue] | None = None,
    system_prompt: str | None = None,
    revision: str | None = None,
    dtype: str = "float32",
    device: str = "auto",
) -> pd.DataFrame:
    """The table that `Run.swaps` gives for a run of these questions. The model stays loaded.

    `truth`, and `fen` for the rule `move`, have one value for each prompt. `answer` may be a
    function from a text to its answer. The other arguments are the config's keys of those names.
    """
    model_settings = {
        "layer": layer,
        "chat_template": chat_template,
        "chat_template_kwargs": chat_template_kwargs or {},
        "system_prompt": system_prompt,
        "revision": revision,
        "dtype": dtype,
        "device": device,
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
    }
    config = config_of(model, model_settings, questions=search_settings, seed=seed)
    return find_forks(config, prompts, answer, truth, fen, with_geometry=True).table()


def find_forks(
    config: QuestionsConfig,
    prompts: object,
    rule: str | AnswerFunction,
    truth: object,
    fen: object,
    *,
    with_geometry: bool,
) -> FoundForks:
    """Search in the worker, and read the answers here: a lambda cannot be sent to it."""
    task = QuestionTask.of(Cue(config.questions.cue, config.questions.cue_tokens), rule)
    model = config.models[MODEL]
    questions = _questions(task, prompts, truth, fen)
    _check_rule(task, questions)

    search = config.questions.model_copy(update={"count": len(questions)}).search
    searched = with_model(
        model,
        search_questions,
        Chat.of(model),
        task.asking,
        questions[["question", "prompt"]],
        search,
        SwapRule.of(config.seed, search, config.questions),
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
    return FoundForks(task, questions, searched, graded)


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
