"""Which files make a checkpoint, and whether those of one model can be compared."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tokengeo.errors import UserError
from tokengeo.models.adapters import adapted_in
from tokengeo.models.sources import TINY_PREFIX, obtain
from tokengeo.pipeline.stage import Wildcards
from tokengeo.setup.identity import ModelSource
from tokengeo.store.checksums import files_checksum
from tokengeo.studies.spelling.checkpoints.listing import Checkpoint, checkpoints_of
from tokengeo.studies.spelling.config import SpellingConfig, SpellingModel
from tokengeo.studies.spelling.tokens import require_every_letter, token_table

_TOKENIZER_FILES = ("*token*.json", "vocab.*", "merges.txt", "*.model")


@dataclass(frozen=True)
class CheckpointFiles:
    """Where a checkpoint's weights and its tokenizer come from."""

    weights: ModelSource
    tokenizer: ModelSource

    @classmethod
    def of(cls, model: SpellingModel, checkpoint: Checkpoint) -> "CheckpointFiles":
        """A folder that was saved without a tokenizer takes that of the model's `source`."""
        weights = ModelSource.of(checkpoint.source, checkpoint.revision)
        folder = Path(checkpoint.source).expanduser()
        if checkpoint.source in model.checkpoints and not _tokenizer_files(folder):
            return cls(weights, ModelSource.of(model.source, model.revision))
        return cls(weights, weights)


def _tokenizer_files(folder: Path) -> list[Path]:
    return [file for pattern in _TOKENIZER_FILES for file in folder.glob(pattern)]


def small_files(files: ModelSource) -> tuple[Path, str | None]:
    """The folder with the config and the tokenizer, and its commit on the Hub."""
    return obtain(files.source, files.revision, weights=False)


def read_roman_tokens(tokenizer_folder: Path, rows: int) -> pd.DataFrame:
    """The all-Roman tokens among the first `rows`, numbered from 0."""
    from tokengeo.models.text import Tokenizer
    from tokengeo.models.vocabulary import token_texts

    tokens = token_table(token_texts(Tokenizer(tokenizer_folder, chat_template=False), rows))
    require_every_letter(tokens)
    return tokens[tokens["roman"]].drop(columns="roman").reset_index(drop=True)


def require_same_tokens(tokens_by_label: Mapping[str, pd.DataFrame]) -> None:
    """Scores on other tokens would pass for a change in knowledge. Ids may differ."""
    texts = {label: set(tokens["text"]) for label, tokens in tokens_by_label.items()}
    first, *others = texts
    for label in others:
        if unshared := texts[first] ^ texts[label]:
            raise UserError(
                f"The checkpoints {first} and {label} have different tokenizers: only one has "
                f"{min(unshared)!r}. To compare them, make each a model of its own."
            )


def check_checkpoints(config: SpellingConfig, job: Wildcards) -> None:
    """A stage's `check`: each of the model's checkpoints exists, and all have the same tokens."""
    model = config.models[job.model]
    is_local = model.source.startswith(TINY_PREFIX) or Path(model.source).expanduser().is_dir()
    if model.revisions and is_local:
        raise UserError(
            f"{model.source} is not on Hugging Face, so it has no `revisions`. "
            "List folders under `checkpoints`."
        )
    for listed in model.checkpoints:
        if not Path(listed).expanduser().is_dir():  # or it would be looked for on the Hub
            raise UserError(f"The checkpoint folder {listed} does not exist.")

    from tokengeo.models.embedding_matrix import EmbeddingMatrix

    tokens_by_label, seen = {}, set()
    for checkpoint in checkpoints_of(model):
        files = CheckpointFiles.of(model, checkpoint)
        weights, commit = small_files(files.weights)
        matrix, adapted = EmbeddingMatrix(weights), adapted_in(weights)
        if (adapted.base_commit if adapted else commit) is None:
            matrix.check_file()
        folder, _ = small_files(files.tokenizer)
        vocabulary = (files_checksum(folder, _tokenizer_files(folder)), matrix.rows)
        if vocabulary not in seen:
            seen.add(vocabulary)
            tokens_by_label[checkpoint.label] = read_roman_tokens(folder, matrix.rows)
    require_same_tokens(tokens_by_label)
