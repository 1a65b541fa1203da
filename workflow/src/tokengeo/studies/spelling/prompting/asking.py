"""Ask a model about embeddings that stand where a prompt has `{token}`."""

from pathlib import Path

import numpy as np
import pandas as pd

from tokengeo.config.runtime import Runtime
from tokengeo.models.edited_prompts import SLOT, Prompter
from tokengeo.models.language_model import job_model
from tokengeo.models.text import Tokenizer
from tokengeo.studies.spelling.edits import Vectors
from tokengeo.studies.spelling.tokens import as_letter

YES = (" Y", "Y", " y", "y", " yes", "yes", " YES", "YES")
NO = (" N", "N", " n", "n", " no", "no", " NO", "NO")


def open_prompter(folder: Path, dtype: str, runtime: Runtime) -> Prompter:
    """Load the model in `folder`. Few-shot prompts use no chat template."""
    model = job_model(folder, dtype, runtime.device)
    tokenizer = Tokenizer(folder, chat_template=False)
    return Prompter(model, tokenizer, runtime.batch_size, runtime.cache_gb)


def ask_first_letter(
    prompter: Prompter, template: str, trials: pd.DataFrame, vectors: Vectors
) -> pd.DataFrame:
    """Add the model's `output` for each trial's vector, and the letter that it `said`."""
    output = pd.Series(prompter.next_texts(template, list(vectors)), trials.index, dtype=str)
    return trials.assign(output=output, said=output.map(as_letter).astype(str))


def ask_presence(
    prompter: Prompter, template: str, trials: pd.DataFrame, vectors: Vectors
) -> pd.DataFrame:
    """Add `p_yes` and `p_no`, on whether each trial's vector holds its letter."""
    questions = [template.format(token=SLOT, letter=letter.lower()) for letter in trials["letter"]]
    spellings = [prompter.single_tokens(YES), prompter.single_tokens(NO)]
    answers = np.reshape(prompter.probabilities(questions, list(vectors), spellings), (-1, 2))
    return trials.assign(p_yes=answers[:, 0], p_no=answers[:, 1])
