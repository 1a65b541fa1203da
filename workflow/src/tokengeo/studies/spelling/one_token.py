"""One token before and after an edit, with the probes and prompts of a finished run."""

from dataclasses import dataclass

import pandas as pd

from tokengeo.config.runtime import Runtime
from tokengeo.errors import UserError
from tokengeo.models.text import Tokenizer
from tokengeo.models.vocabulary import single_token
from tokengeo.setup.fetched import model_folder
from tokengeo.setup.outputs import MODEL
from tokengeo.store.arrays import Arrays
from tokengeo.store.files import read_record
from tokengeo.store.tables import read_table
from tokengeo.studies.spelling.analysis.outputs import SUMMARY
from tokengeo.studies.spelling.finished import FinishedModel
from tokengeo.studies.spelling.lexicon import Lexicon, cosines
from tokengeo.studies.spelling.outputs import EMBEDDINGS, LETTER_PROBES, TOKENS
from tokengeo.studies.spelling.prompting.asking import (
    ask_definition,
    ask_first_letter,
    open_prompter,
)
from tokengeo.studies.spelling.prompting.trials import COLUMNS
from tokengeo.studies.spelling.tokens import LETTERS


@dataclass(frozen=True)
class Reading:
    """What the probes and the model make of a token after one edit, or none."""

    token: int
    name: str  # of the edit
    cosines: dict[str, float]  # with each letter's probe
    gap_share: float  # the edit's length
    by_cosine: str
    by_logit: str
    output: str
    definition: str


def read_token(
    model: FinishedModel, text: str, pushback: float | None, add: str | None, size: float
) -> list[Reading]:
    """The token as it is, and then with the letter `add` added or its own pushed back."""
    lexicon = Lexicon(
        read_table(model.path(TOKENS.path)),
        Arrays(model.path(EMBEDDINGS.path)),
        Arrays(model.path(LETTER_PROBES.path)),
    )
    folder, tokens = model_folder(model.path(MODEL.path)), lexicon.tokens.set_index("token")
    texts = dict(zip(tokens.index, tokens["text"], strict=True))
    token = single_token(Tokenizer(folder, chat_template=False), texts, text)
    first_letter = tokens["first_letter"][token]

    edits = {"before": (token, "none", 0.0, first_letter)}
    if add:
        edits[f"add {add} at {size:g}"] = (token, "add_equal", size, add)
    elif pushback is not None:
        if not first_letter:
            raise UserError(f"{text!r} is not made of Roman letters, so it has none to push back.")
        edits[f"pushback {pushback:g}"] = (token, "pushback", pushback, first_letter)
    trials = pd.DataFrame(list(edits.values()), columns=COLUMNS)
    vectors = lexicon.edited(trials, lexicon.editor(seed=0))  # neither edit is random

    setup = read_record(model.path(SUMMARY.path))["setup"]
    prompter = open_prompter(folder, setup["dtype"], Runtime())
    trials = lexicon.annotate(trials, vectors)
    trials = ask_first_letter(prompter, setup["first_letter"], trials, vectors)
    trials = ask_definition(
        prompter, setup["definition"], trials, vectors, folder=folder, max_tokens=setup["limit"]
    )
    all_cosines = cosines(vectors, lexicon.folded_weights).tolist()
    return [
        Reading(
            token=token,
            name=name,
            cosines=dict(zip(LETTERS, own_cosines, strict=True)),
            gap_share=trial["gap_share"],
            by_cosine=trial["by_cosine"],
            by_logit=trial["by_logit"],
            output=trial["output"],
            definition=trial["definition"],
        )
        for name, own_cosines, trial in zip(
            edits, all_cosines, trials.to_dict("records"), strict=True
        )
    ]
