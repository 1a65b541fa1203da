"""Check the arguments of `trace`, `forks` and `curve` as a config's keys are checked."""

import os
import re
from collections.abc import Mapping

from tokengeo.config.loading import parse_config
from tokengeo.errors import UserError
from tokengeo.studies.questions.config import QuestionsConfig

MODEL = "model"  # its name in the config
Source = str | os.PathLike[str]


def config_of(source: Source, model: Mapping[str, object], **keys: object) -> QuestionsConfig:
    """A config with one model, which has these settings, and with further top-level keys."""
    given = os.fspath(source) if isinstance(source, os.PathLike) else source
    is_served = model.get("url") is not None or model.get("served_name") is not None
    entry = {
        "source": given,
        "studies": [],
        **model,
        **({"backend": "server"} if is_served else {}),
    }
    try:
        return parse_config({"models": {MODEL: entry}, **keys}, QuestionsConfig)
    except UserError as error:  # the user wrote no config, so its sections are left out
        problems = str(error).partition(":")[2].strip()
        sections = rf"^\s*(models\.{MODEL}|questions\.sampling|questions|holonomy)(\.|: )"
        raise UserError(re.sub(sections, "", problems, flags=re.MULTILINE)) from None


def checked_prompt(prompt: object, name: str) -> str:
    """The prompt, if a tokenizer can take it. `name` is how a message calls it."""
    if not isinstance(prompt, str):
        raise UserError(f"{name} should be text, not {type(prompt).__name__}.")
    try:
        prompt.encode()
    except UnicodeEncodeError:
        raise UserError(f"{name} is not valid UTF-8.") from None
    return str(prompt)
