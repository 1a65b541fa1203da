"""The answer curve of one prompt, without a config or a run."""

from collections.abc import Mapping

import pandas as pd
from pydantic import JsonValue

from tokengeo.errors import UserError
from tokengeo.models.chat import Chat
from tokengeo.notebook.answer_curve import AnswerCurve
from tokengeo.notebook.arguments import MODEL, Source, checked_prompt, config_of
from tokengeo.notebook.forking import find_forks
from tokengeo.notebook.found_forks import FoundForks
from tokengeo.notebook.model_process import count_tokens
from tokengeo.notebook.worker import with_model
from tokengeo.store.outputs import Table
from tokengeo.store.tables import arrow_table, as_frame
from tokengeo.studies.questions.answers.own_rules import AnswerFunction
from tokengeo.studies.questions.config import Questions, QuestionsConfig
from tokengeo.studies.questions.outputs import FORKS

_DEFAULT = Questions()
ROOM_FOR_SAMPLES = 2  # they may be this many times as long as a given completion


def curve(
    model: Source,
    prompt: str,
    *,
    completion: str | None = None,
    answer: str | AnswerFunction = _DEFAULT.answer,
    budget: float = _DEFAULT.sampling.budget,
    seed: int = 0,
    truth: object = None,
    fen: str | None = None,
    base: str = _DEFAULT.base,
    temperature: float = _DEFAULT.sampling.temperature,
    top_p: float = _DEFAULT.sampling.top_p,
    top_k: int | None = _DEFAULT.sampling.top_k,
    steps: str = _DEFAULT.steps,
    max_new_tokens: int | None = None,
    min_p2: float = _DEFAULT.min_p2,
    cue: str = _DEFAULT.cue,
    cue_tokens: int = _DEFAULT.cue_tokens,
    force: bool = _DEFAULT.force,
    chat_template: bool = True,
    chat_template_kwargs: Mapping[str, JsonValue] | None = None,
    system_prompt: str | None = None,
    revision: str | None = None,
    dtype: str = "float32",
    device: str = "auto",
    url: str | None = None,
    served_name: str | None = None,
) -> AnswerCurve:
    """How the distribution of final answers moves along a completion. The model stays loaded.

    `budget` is in multiples of the completion's length. `answer` may be a function from a text to
    its answer. The other arguments are the config's keys; `top_k` is that of sampling.
    """
    model_settings = {
        "chat_template": chat_template,
        "chat_template_kwargs": chat_template_kwargs or {},
        "system_prompt": system_prompt,
        "revision": revision,
        "dtype": dtype,
        "device": device,
        "url": url,
        "served_name": served_name,
    }
    sampling = {"budget": budget, "temperature": temperature, "top_p": top_p, "top_k": top_k}
    settings = {
        "base": base,
        "steps": steps,
        "min_p2": min_p2,
        "cue": cue,
        "cue_tokens": cue_tokens,
        "force": force,
        "sampling": sampling,
        **({} if max_new_tokens is None else {"max_new_tokens": max_new_tokens}),
    }
    config = config_of(model, model_settings, questions=settings, seed=seed)
    if not config.questions.sampling.budget:
        raise UserError("budget: should be greater than 0")
    checked_prompt(prompt, "The prompt")
    if completion is not None:
        config, completion = for_completion(config, completion, max_new_tokens is None)
    found = find_forks(config, prompt, answer, truth, fen, completion=completion, with_swaps=False)
    return only_curve(found)


def for_completion(
    config: QuestionsConfig, completion: object, may_raise_limit: bool
) -> tuple[QuestionsConfig, str]:
    """The config with room for samples along the user's own completion, and its checked text."""
    if not (text := checked_prompt(completion, "The completion").rstrip()):
        raise UserError("The completion is empty.")
    if config.questions.base == "sampled":
        raise UserError("A completion is given, so none can be sampled as the base.")
    if not may_raise_limit:
        return config, text
    model = config.models[MODEL]
    room = ROOM_FOR_SAMPLES * with_model(model, count_tokens, Chat.of(model), text)
    limit = {"max_new_tokens": max(room, config.questions.max_new_tokens)}
    return config.model_copy(update={"questions": config.questions.model_copy(update=limit)}), text


def only_curve(found: FoundForks) -> AnswerCurve:
    """That of a search of one question."""
    rows = found.curves | {FORKS.greedy: [question.greedy for question in found.searched]}

    def rows_of(declared: Table) -> pd.DataFrame:
        return as_frame(arrow_table(declared, rows[declared]))

    return AnswerCurve.of(0, rows_of)
