"""The core runs a task that is not chess: open answers, and no Stockfish, probes or layer sweep."""

from dataclasses import dataclass
from unittest import mock

import in_process
import numpy as np
import pandas as pd
import pytest
import torch
from transformers import AutoModelForCausalLM

from tokengeo.config.forks import Search, Steering
from tokengeo.forks.comparison import Grader
from tokengeo.forks.outputs import ForkOutputs
from tokengeo.forks.stages import (
    branch_activations,
    parse_answers,
    plan_steering,
    shard_completions,
    steer,
    transport,
)
from tokengeo.forks.study import ForkStudy
from tokengeo.forks.task import Cue, Reading
from tokengeo.models.text import Tokenizer
from tokengeo.paths import PROJECT
from tokengeo.pipeline.stage import Stage, no_params, once, per_shard
from tokengeo.store.arrays import Arrays
from tokengeo.store.outputs import TEXT, Column, Table
from tokengeo.store.tables import read_table
from tokengeo.studies.registry import STAGES

OUTPUTS = ForkOutputs("models/{model}/riddles", problem="riddle", answer="word")
RIDDLES = Table("riddles/{shard}.parquet", "Riddles", (OUTPUTS.key, Column("text", TEXT, "Asked")))
PROBLEMS = pd.DataFrame({"riddle": [7, 3], "text": ["What begins with {a}?", "Name a game."]})
CUE = Cue(" So the best is", max_tokens=3)


@dataclass(frozen=True)
class RiddleTask:
    def problems(self, table):
        return dict(zip(table["riddle"], table["text"], strict=True))

    def prompt(self, problem):
        return problem

    def forcing(self, problem):
        return CUE

    def read(self, problem, text):
        _, marked, word = text.rpartition("Answer: ")
        return Reading("parsed", word) if marked else Reading("missing")

    def read_forced(self, problem, stored):
        return stored.strip() or None

    def same(self, problem, first, second):
        return first.casefold() == second.casefold()


STUDY = ForkStudy(
    name="riddles",
    rule_prefix="riddle_",
    task=lambda config: RiddleTask(),
    task_module="tokengeo.forks.task",
    problems=RIDDLES,
    asking=lambda config: RiddleTask(),
    prompts=RIDDLES,
    preview_problems=lambda config: PROBLEMS,
    outputs=OUTPUTS,
    search=lambda config: Search(positions=2, max_new_tokens=6, min_p2=0),
    steering=lambda config: Steering(steering_sizes=[0.5]),
    prompt_tokens=lambda config: 10,
    how_to_shorten="Ask less.",
)
SNAKEFILE = f"""
from test_task import OUTPUTS as O, RIDDLES
include: "{PROJECT}/workflow/Snakefile"
"""
RULE = """
rule {0}:
    input: **reads("{0}", {1})
    output: **writes("{0}", files=[{2}])
    log: log_of("{0}", O.cost) if "completions" in "{0}" else log_of("{0}")
    benchmark: benchmark_of("{0}")
    params: job=job_of("{0}")
    shell: RUN_STAGE
"""
RULES = [
    ("riddles", "", "RIDDLES"),
    ("riddle_shard_completions", "files=[MODEL, RIDDLES]", "O.greedy, O.swaps"),
    ("riddle_parse_answers", "files=[RIDDLES, O.greedy, O.swaps]", "O.answers, O.agreement"),
    ("riddle_branch_activations", "files=[MODEL, O.greedy, O.swaps]", "O.activations"),
    ("riddle_transport", "files=[O.answers, O.activations]", "O.holonomy, O.q"),
    ("riddle_plan_steering", "files=O.activations", "O.steering_plan"),
    ("riddle_steer", "files=[MODEL, RIDDLES, O.greedy, O.steering_plan]", "O.steered"),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    riddles = Stage(
        name="riddles",
        jobs=per_shard(once(), lambda config: 1),
        params=no_params,
        run=lambda job, params: job.write(RIDDLES, PROBLEMS),
        version=1,
    )
    forks = (shard_completions, parse_answers, branch_activations, transport, plan_steering, steer)
    stages = {each.name: each for each in (riddles, *(module.stage(STUDY) for module in forks))}
    graph = in_process.tiny_graph()
    model = graph.config.models["llama"].model_copy(update={"studies": ["riddles"]})
    graph = in_process.graph_for(graph.config.model_copy(update={"models": {"m": model}}))
    run = tmp_path_factory.mktemp("results") / "run"
    snakefile = run.with_name("Snakefile")
    snakefile.write_text(SNAKEFILE + "".join(RULE.format(*each) for each in RULES))
    with mock.patch.dict(STAGES, stages):
        last = ("holonomy.zarr", "steering/0000.parquet")
        targets = [f"{run}/models/m/riddles/{name}" for name in last]
        in_process.run(graph, run, targets=targets, snakefile=snakefile)
    return run / "models/m/riddles"


def test_an_open_answer_is_what_plain_generate_writes_after_the_cue(folder, tiny):
    model, tokenizer = AutoModelForCausalLM.from_pretrained(tiny("llama")), Tokenizer(tiny("llama"))
    prompts = read_table(folder / "completions/0000.greedy.parquet").set_index("riddle")["prompt"]
    swaps = read_table(folder / "completions/0000.swaps.parquet")
    assert len(swaps) == 12
    for swap in swaps.itertuples():
        ids = [*prompts[swap.riddle], *swap.tokens, *tokenizer.encode(CUE.text)]
        written = model.generate(torch.tensor([ids]), max_new_tokens=3, do_sample=False)[
            0, len(ids) :
        ]
        assert swap.forced_word == tokenizer.decode(written.tolist())


def test_q_needs_no_probes_and_takes_the_middle_layer(folder):
    answers, store = read_table(folder / "answers.parquet"), Arrays(folder / "holonomy.zarr")
    points = answers[answers["significant"]]
    assert len(points) > 0
    assert store["riddle"].tolist() == points["riddle"].tolist()
    assert (np.linalg.norm(store["q"], axis=-1) > 0).all()
    assert store.attrs["layer"] == 2
    assert len(read_table(folder / "steering/0000.parquet")) == 2 * 5


@pytest.mark.parametrize(
    ("first", "second", "use_forced", "expected"),
    [
        (("Answer: Go", "stop", "a"), ("Answer: GO", "stop", "b"), True, ("parsed", False)),
        (("Answer: Go", "stop", "a"), ("Answer: Tag", "stop", "a"), True, ("parsed", True)),
        (("Answer: Go", "stop", "a"), ("Answer: Tag", "length", "A"), True, ("forced", False)),
        (("Answer: Go", "stop", "a"), ("Hmm", "stop", "b"), True, ("forced", True)),
        (("Answer: Go", "stop", "a"), ("Hmm", "stop", "b"), False, ("none", None)),
        (("Answer: Go", "stop", "a"), ("Hmm", "stop", " "), True, ("none", None)),
    ],
)
def test_the_task_says_which_answers_are_the_same(first, second, use_forced, expected):
    grader = Grader(RiddleTask(), "", use_forced)
    comparison = grader.compare(grader.answer(*first), grader.answer(*second))
    assert (comparison.basis, comparison.differs) == expected
