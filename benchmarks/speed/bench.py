"""The model under test, both as transformers gives it and as tokengeo runs it."""

import copy
from functools import cached_property

import pandas as pd
import torch
from on_gpu.random_models import QWEN_32B
from transformers import AutoModelForCausalLM, Qwen2Config

from tokengeo.config.loading import parse_config
from tokengeo.forks.prompting import Prompting
from tokengeo.models.backends.protocol import Limits
from tokengeo.models.chat import Chat
from tokengeo.models.description import describe
from tokengeo.models.language_model import LanguageModel, load_pretrained
from tokengeo.models.sources import obtain
from tokengeo.setup.fetched import FetchedModel
from tokengeo.studies.chess.games.notation import from_uci
from tokengeo.studies.chess.games.supply import branch_games
from tokengeo.studies.chess.task import ChessTask
from tokengeo.studies.registry import Config

RANDOM_32B = "random:qwen2.5-32b"
PROMPT_TOKENS = 150


class Bench:
    """The model, its tokenizer and its problems, which all parts of the benchmark share."""

    def __init__(self, options):
        self.options, self.device = options, options.device
        random = options.model == RANDOM_32B
        source = "tiny:qwen2" if random else options.model  # for its tokenizer, with no download
        self.folder, _ = obtain(source, None, weights=True)
        config = parse_config({"models": {"m": {"source": source}}}, Config)
        self.task = ChessTask.from_config(config)
        fetched = FetchedModel(self.folder, describe(self.folder))
        chat = Chat.of(config.models["m"])
        self._prompting = Prompting.open(fetched, self.task, chat, options.tokens)
        self.tokenizer = self._prompting.tokenizer
        if random:
            shape = QWEN_32B | ({"num_hidden_layers": options.layers} if options.layers else {})
            with torch.device(self.device):
                self.plain = AutoModelForCausalLM.from_config(
                    Qwen2Config(**shape), dtype=getattr(torch, options.dtype)
                )
            self.plain.eval().requires_grad_(False)
            self.limits = Limits(options.tokens, frozenset([0]))
        else:
            self.plain = load_pretrained(self.folder, "float32", self.device)
            self.limits = self._prompting.limits
        self.exact = self.plain.dtype == torch.float32
        self.has_files = not random
        self.layer = min(12, self.plain.config.num_hidden_layers)
        # The two share their weights, since a GPU holds only one copy.
        twin = copy.deepcopy(self.plain, {id(weight): weight for weight in self.plain.parameters()})
        self.model = LanguageModel(twin, device=self.device)

    @cached_property
    def problems(self):
        """Positions from random games, each cut where its prompt is nearest `PROMPT_TOKENS`."""
        problems = {}
        for game, moves in enumerate(branch_games(0, 0, self.options.positions, 40, 40, []).moves):
            cuts = [" ".join(moves.split()[:ply]) for ply in range(4, 40)]
            fens = [from_uci(cut).fen() for cut in cuts]
            table = pd.DataFrame({"game": range(len(cuts)), "moves": cuts, "fen": fens})
            each = self._prompting.problems(table).values()
            problems[game] = min(each, key=lambda p: abs(len(p.prompt) - PROMPT_TOKENS))
        return problems

    def left_padded(self, sequences):
        width = max(map(len, sequences))
        ids = torch.tensor([[0] * (width - len(s)) + s for s in sequences], device=self.device)
        mask = torch.tensor(
            [[0] * (width - len(s)) + [1] * len(s) for s in sequences], device=self.device
        )
        return ids, mask


def batches(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]
