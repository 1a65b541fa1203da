"""Find the model outputs of format 1 that today's code would not give.

`format_1` runs this module as a process, with its question on the standard input.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from tokengeo.errors import UserError
from tokengeo.migration.origins import CHESS_PROMPT_RULES, first_completions
from tokengeo.models.attention_survey import AttentionNeeds, attention_needs
from tokengeo.models.chat import Chat
from tokengeo.models.description import describe, read_config, stop_tokens
from tokengeo.models.sources import obtain
from tokengeo.models.text import Tokenizer
from tokengeo.models.vocabulary import continuation
from tokengeo.pipeline.graph import Graph, PlannedJob
from tokengeo.store.tables import read_table
from tokengeo.studies.chess.games.prompts import position_prompts
from tokengeo.studies.chess.outputs import POSITIONS, PROBE_GAMES
from tokengeo.studies.chess.task import ChessTask, Position
from tokengeo.studies.registry import STAGES, Config

# More tokens than a cue with its move usually takes.
CUE_TOKENS = 64
END_AFTER_PROMPT = "its prompts ended in an end token, which is corrected"
OTHER_PROMPTS = "the stored prompts are not those that its template and games give today"
MISSED_STOP = "it ran past the token that ends a reply, which is corrected"


class ModelCheck:
    """Checks the jobs that one config gave one model, whose files are in `files`."""

    def __init__(self, graph: Graph, run: Path, jobs: Sequence[PlannedJob], files: Path) -> None:
        self._graph, self._run, self._jobs, self._files = graph, run, jobs, files
        self._model = jobs[0].wildcards.model
        self._entry = graph.config.models[self._model]

    def corrected(self) -> dict[str, str]:
        """The reason for each job that is out of date."""
        try:
            reasons = {job.name: self._reason(job) for job in self._jobs}
        except UserError as error:
            return {job.name: str(error).removesuffix(".") for job in self._jobs}
        return {name: reason for name, reason in reasons.items() if reason}

    def _reason(self, job: PlannedJob) -> str | None:
        rule = job.stage.name
        ran_in_vllm = rule == "shard_completions" and self._entry.backend == "vllm"
        if not ran_in_vllm and rule != "vocabulary" and (reason := self._wrong_attention(job)):
            return reason
        if rule in CHESS_PROMPT_RULES:
            return self._chess_reason(job)
        return None

    @cached_property
    def _config(self) -> Any:
        return read_config(self._files)

    @cached_property
    def _context(self) -> int | None:
        """Raises if the model is refused."""
        return describe(self._files).context

    @cached_property
    def _needs(self) -> AttentionNeeds:
        return attention_needs(self._config)

    def _wrong_attention(self, job: PlannedJob) -> str | None:
        context, text = self._context, self._config.get_text_config()
        if self._needs.sinks:
            return "the model's attention sinks were left out, which is corrected"
        window = getattr(text, "sliding_window", None) if self._needs.window_from_mask else None
        if window and self._longest_sequence(job) > window:
            return "the model's sliding window was misapplied, which is corrected"
        is_shortened = context and context != getattr(text, "max_position_embeddings", None)
        if context and is_shortened and self._longest_sequence(job) > context:
            return f"it may have run past {context} tokens, beyond which the model is refused"
        return None

    def _longest_sequence(self, job: PlannedJob) -> int:
        for link in self._graph.inputs(job):
            if link.declared == PROBE_GAMES:
                moves = max(read_table(self._run / link.path)["moves"], key=len)
                (text,) = position_prompts(self._task.template, moves, [len(moves.split())])
                return len(self._tokenizer.prompt(text)) + CUE_TOKENS
        completions = self._graph[f"shard_completions/{self._model}/{job.wildcards.shard:04d}"]
        prompts = read_table(self._run / completions.outputs[0])["prompt"]
        limit = completions.stage.params(self._graph.config, job.wildcards).max_new_tokens
        return int(max(map(len, prompts)) + limit + CUE_TOKENS)

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Chat.of(self._entry).tokenizer(self._files)

    @cached_property
    def _task(self) -> ChessTask:
        assert isinstance(self._graph.config, Config)
        return ChessTask.from_config(self._graph.config)

    @cached_property
    def _named_stops(self) -> frozenset[int]:
        """The stop tokens that format 1 took from the model's configs."""
        return stop_tokens(self._files, of_wrapper=False)

    @cached_property
    def _missed_chess_stops(self) -> frozenset[int]:
        stops = stop_tokens(self._files) | self._tokenizer.end_tokens()
        return stops - self._named_stops - {self._tokenizer.raw.eos_token_id}

    def _chess_reason(self, job: PlannedJob) -> str | None:
        tokenizer = self._tokenizer
        if tokenizer.prompt("a") == tokenizer.opening("a") and _appends_end_token(tokenizer):
            return END_AFTER_PROMPT
        is_search = job.stage.name == "shard_completions"
        if self._has_other_prompts(job) if is_search else self._template_changed:
            return OTHER_PROMPTS
        if job.stage.name not in ("shard_completions", "steer"):
            return None
        problem = next(iter(self._problems(job).values()))
        for text in self._task.forcing(problem).texts.values():
            if tokenizer.encode(text) != continuation(tokenizer, text):
                return "its cue began with a stray space mark, which is corrected"
        tables = [read_table(self._run / p) for p in job.outputs if p.endswith(".parquet")]
        if any(self._missed_chess_stops & _generated_tokens(table) for table in tables):
            return MISSED_STOP
        return None

    def _problems(self, job: PlannedJob) -> Mapping[int, Position]:
        (link,) = self._graph.links([POSITIONS], job)
        return self._task.problems(read_table(self._run / link.path))

    @cached_property
    def _template_changed(self) -> bool:
        """Activations hold no prompt, so the first shard of completions speaks for them."""
        witness = self._graph[first_completions(self._model)]
        return witness in self._jobs and self._has_other_prompts(witness)

    def _has_other_prompts(self, job: PlannedJob) -> bool:
        greedy = read_table(self._run / job.outputs[0], ["game", "prompt"])
        stored = {game: prompt.tolist() for game, prompt in greedy.to_numpy()}
        problems = self._problems(job).items()
        return stored != {n: self._tokenizer.prompt(self._task.prompt(p)) for n, p in problems}


def _appends_end_token(tokenizer: Tokenizer) -> bool:
    return bool(tokenizer.raw.encode("a") != tokenizer.opening("a"))


def _generated_tokens(table: pd.DataFrame) -> set[int]:
    columns = (table[name].dropna() for name in ("tokens", "noise_tokens") if name in table)
    return {token for column in columns for tokens in column for token in tokens.tolist()}


def answer(question: Mapping[str, Any]) -> dict[str, Any]:
    """`corrected` has a reason by job, and `unchecked` a note for each model that is absent."""
    corrected: dict[str, str] = {}
    unchecked: dict[str, str] = {}
    for part in question["configs"]:
        graph = Graph(STAGES, Config.model_validate(part["config"]))
        by_model = defaultdict(list)
        for name in part["jobs"]:
            by_model[graph[name].wildcards.model].append(graph[name])
        for model, jobs in by_model.items():
            record = question["models"][model]
            try:
                files, _ = obtain(record["source"], record["revision"], weights=False)
            except UserError:
                unchecked[model] = (
                    f"The tokenizer and config of {record['source']} are not on this machine and "
                    f"cannot be fetched. So {model} is adopted without a check of its prompts, its "
                    "stop tokens, its cue or its architecture."
                )
                continue
            corrected |= ModelCheck(graph, Path(question["folder"]), jobs, files).corrected()
    return {"corrected": corrected, "unchecked": list(unchecked.values())}


if __name__ == "__main__":
    print(json.dumps(answer(json.load(sys.stdin))))
