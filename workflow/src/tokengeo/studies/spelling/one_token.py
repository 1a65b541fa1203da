"""One token before and after an edit, with the probes and prompts of a finished run."""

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
from tokengeo.studies.spelling.prompting.definitions import DefinitionParams, define
from tokengeo.studies.spelling.prompting.trials import COLUMNS
from tokengeo.studies.spelling.tokens import LETTERS


def read_token(
    model: FinishedModel, text: str, pushback: float | None, add: str | None, size: float
) -> pd.DataFrame:
    """The token as it is, and then with the letter `add` added or its own pushed back.

    Each row is a trial as `define` gives it, with the edit's `name` and its `cosines` by letter.
    """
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
    setup = read_record(model.path(SUMMARY.path))["setup"]
    seed = 0  # neither edit is random
    params = DefinitionParams(
        seed, setup["dtype"], setup["first_letter"], setup["definition"], setup["limit"]
    )
    vectors = lexicon.edited(trials, lexicon.editor(seed))
    all_cosines = cosines(vectors, lexicon.folded_weights).tolist()
    by_letter = [dict(zip(LETTERS, own, strict=True)) for own in all_cosines]
    trials = define(lexicon, trials, params, folder, Runtime())
    return trials.assign(name=list(edits), cosines=pd.Series(by_letter, trials.index))
