"""Train a small Llama from scratch, and save it as an ordinary Hugging Face folder.

Beside the next token, a second loss can read each token's state linearly from one block.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, embedding, pad
from transformers import GenerationConfig, LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from tokengeo.models.language_model import choose_device
from tokengeo.models.muon import Muon
from tokengeo.models.saving import save_model
from tokengeo.models.training_data import NO_TARGET, Corpus, Training, Vocabulary, ancestors
from tokengeo.models.word_tokenizer import word_tokenizer
from tokengeo.progress import track

WARM_UP_SHARE = 0.02
DECAY_SHARE = 0.6
PART_SCALE = 0.3  # the standard deviation of a part's vector before training
EMBEDDING_LENGTH = 1.5  # the mean of a saved model, and within the range of published ones


@dataclass(frozen=True)
class Losses:
    """The cross-entropies of one step, in nats."""

    next_token: float
    state: float  # NaN where its weight is 0


def train(
    corpus: Corpus,
    vocabulary: Vocabulary,
    training: Training,
    seed: int,
    folder: Path,
    device: str = "auto",
) -> list[Losses]:
    """Write the model to `folder`. One seed gives the same start and batches at any weight."""
    torch.manual_seed(seed)
    learner = Learner(vocabulary, training, corpus.states.shape[-1], corpus.classes)
    learner.to(choose_device(device))
    optimisers = _optimisers(learner, training)
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: _rate(step, training.steps))
        for optimiser in optimisers
    ]
    history = []
    for rows in track(_batches(len(corpus.tokens), training, seed), "training steps taken"):
        token_loss, state_loss = learner.losses(corpus, rows)
        loss = token_loss
        if training.state_weight:
            loss = loss + training.state_weight * state_loss
        learner.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(learner.parameters(), 1.0, error_if_nonfinite=True)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        history.append(Losses(token_loss.item(), state_loss.item()))
    # Parts are knowledge of the domain, which a model that takes no step should not be given.
    llama = learner.finished_model() if training.steps else learner.llama
    length = llama.get_input_embeddings().weight.norm(dim=1).mean().item()
    rescale_residual_stream(llama, EMBEDDING_LENGTH / length)
    _save(llama, vocabulary, folder)
    return history


class Learner(nn.Module):
    """A Llama whose embedding and unembedding are kept small while it trains.

    Embeddings are sums of parts, and all read-only tokens share one row of the unembedding.
    `finished_model` writes both matrices out in full, which changes no probability.
    """

    token_parts: Tensor

    def __init__(
        self, vocabulary: Vocabulary, training: Training, variables: int, classes: int
    ) -> None:
        super().__init__()
        self.training_settings = training
        self.llama: Any = LlamaForCausalLM(_llama_config(vocabulary, training))
        self.llama.get_input_embeddings().requires_grad_(False)
        self.llama.get_output_embeddings().requires_grad_(False)
        self.register_buffer("token_parts", _part_table(vocabulary))
        self.parts = nn.Embedding(int(self.token_parts.max()) + 1, training.width, padding_idx=0)
        self.read_only = len(vocabulary.read_only)
        self.writable = len(self.token_parts) - self.read_only
        self.token_readout = nn.Linear(training.width, self.writable + 1, bias=False)
        self.state_readout = nn.Linear(training.width, classes * variables)
        with torch.no_grad():
            self.parts.weight.mul_(PART_SCALE)

    def losses(self, corpus: Corpus, rows: np.ndarray) -> tuple[Tensor, Tensor]:
        """The mean cross-entropy of the next tokens, and of the states."""
        device = self.token_parts.device
        tokens, next_tokens, states = (
            torch.from_numpy(array[rows]).to(device).long()
            for array in (corpus.tokens, corpus.next_tokens, corpus.states)
        )
        sees = torch.from_numpy(ancestors(corpus.parents[rows])).to(device)
        output = self.llama.model(
            inputs_embeds=self._embed(tokens),
            attention_mask=sees[:, None],
            position_ids=sees.sum(-1) - 1,
            output_hidden_states=True,
            use_cache=False,
        )
        predicting = next_tokens != NO_TARGET
        token_loss = cross_entropy(
            self._logits(output.last_hidden_state[predicting]), next_tokens[predicting]
        )
        if not self.training_settings.state_weight:
            return token_loss, token_loss.new_tensor(math.nan)
        residuals = output.hidden_states[self.training_settings.state_layer].flatten(0, 1)
        state_logits = self.state_readout(residuals).unflatten(1, (corpus.classes, -1))
        return token_loss, cross_entropy(state_logits, states.flatten(0, 1))

    def _embed(self, tokens: Tensor) -> Tensor:
        return embedding(self.token_parts[tokens], self.parts.weight, padding_idx=0).sum(-2)

    def _logits(self, z: Tensor) -> Tensor:
        # n tokens that share a logit weigh as much as one whose logit is higher by log n.
        log_count = z.new_tensor([self.read_only]).log()
        logits: Tensor = self.token_readout(z) + pad(log_count, (self.writable, 0))
        return logits

    @torch.no_grad()
    def finished_model(self) -> Any:
        """The Llama, with a row for every token in both of its matrices."""
        tokens = torch.arange(len(self.token_parts), device=self.token_parts.device)
        self.llama.get_input_embeddings().weight.copy_(self._embed(tokens))
        readout_rows = tokens.clamp(max=self.writable)
        self.llama.get_output_embeddings().weight.copy_(self.token_readout.weight[readout_rows])
        return self.llama


@torch.no_grad()
def rescale_residual_stream(llama: Any, factor: float) -> None:
    """Multiply the embeddings and every residual. No probability changes, but the holonomy does.

    Every block reads through a norm, whose epsilon follows when the saved model is loaded. The
    unembedding must not be tied.
    """
    llama.get_input_embeddings().weight.mul_(factor)
    for block in llama.model.layers:
        block.self_attn.o_proj.weight.mul_(factor)
        block.mlp.down_proj.weight.mul_(factor)
    llama.config.rms_norm_eps *= factor**2


def _llama_config(vocabulary: Vocabulary, training: Training) -> Any:
    ids = vocabulary.ids()
    return LlamaConfig(
        vocab_size=len(ids),
        hidden_size=training.width,
        intermediate_size=training.mlp_width,
        num_hidden_layers=training.layers,
        num_attention_heads=training.heads,
        max_position_embeddings=training.context,
        bos_token_id=ids[vocabulary.START],
        eos_token_id=ids[vocabulary.END],
        tie_word_embeddings=False,
    )


def _part_table(vocabulary: Vocabulary) -> Tensor:
    """[token, slot]: the numbers of each token's parts, from 1, padded with 0."""
    numbers: dict[str, int] = {}
    rows = [
        [numbers.setdefault(part, len(numbers) + 1) for part in parts]
        for parts in vocabulary.parts().values()
    ]
    slots = max(map(len, rows))
    return torch.tensor([row + [0] * (slots - len(row)) for row in rows])


def _optimisers(learner: Learner, training: Training) -> list[torch.optim.Optimizer]:
    body = [weight for weight in learner.llama.parameters() if weight.requires_grad]
    matrices = [weight for weight in body if weight.ndim == 2]
    gains = [weight for weight in body if weight.ndim == 1]
    readouts = [*learner.token_readout.parameters(), *learner.state_readout.parameters()]
    groups = [
        {"params": learner.parts.parameters(), "lr": training.embedding_rate},
        {"params": readouts + gains, "lr": training.readout_rate},
    ]
    return [
        Muon(matrices, training.block_rate, training.weight_decay),
        torch.optim.AdamW(
            groups, betas=(0.9, 0.99), weight_decay=training.weight_decay, fused=True
        ),
    ]


def _rate(step: int, steps: int) -> float:
    """The share of the full learning rate: a linear rise, a plateau, and a linear fall to 0."""
    done = (step + 0.5) / max(steps, 1)
    return max(0, min(done / WARM_UP_SHARE, 1, (1 - done) / DECAY_SHARE))


def _batches(rows: int, training: Training, seed: int) -> list[np.ndarray]:
    """The rows of each step. Every row comes once before any comes again."""
    rng = np.random.default_rng(seed)
    needed = training.steps * training.rows_per_step
    order = np.concatenate([rng.permutation(rows) for _ in range(needed // rows + 1)])
    return list(order[:needed].reshape(training.steps, training.rows_per_step))


def _save(model: Any, vocabulary: Vocabulary, folder: Path) -> None:
    model.generation_config = GenerationConfig(
        bos_token_id=model.config.bos_token_id,
        eos_token_id=model.config.eos_token_id,
        pad_token_id=model.config.eos_token_id,
    )
    save_model(model, folder)
    PreTrainedTokenizerFast(
        tokenizer_object=word_tokenizer(vocabulary),
        unk_token=vocabulary.UNKNOWN,
        bos_token=vocabulary.START,
        eos_token=vocabulary.END,
    ).save_pretrained(folder)
