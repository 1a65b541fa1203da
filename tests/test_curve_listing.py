"""What `tokengeo forks`, `export` and `compare` make of a planted fork. A token is a character."""

import re
import unicodedata
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from tokengeo.cli.compare_questions import compare_questions
from tokengeo.cli.fork_listing import list_forks
from tokengeo.cli.preference_pairs import preference_pairs
from tokengeo.forks.comparison import Grader
from tokengeo.forks.curves.rows import curve_rows
from tokengeo.forks.curves.sampled import SampledBase, spend
from tokengeo.forks.stages import parse_answers
from tokengeo.forks.task import Cue
from tokengeo.notebook.found_forks import FoundForks
from tokengeo.notebook.model_process import SearchedQuestion
from tokengeo.store.tables import arrow_table, as_frame
from tokengeo.studies.questions.config import Questions
from tokengeo.studies.questions.outputs import CURVES, FORKS
from tokengeo.studies.questions.task import QuestionTask

TASK = QuestionTask.of(Cue("The answer is", 8), "number")
TEXT = "So: a+b.\nanswer: 5."
IDLE, DECISIVE = 2, 5  # the steps at which the model hesitates


def completion(text, finish="stop", forced="", prefix=""):
    columns = {
        "tokens": list(map(ord, text)),
        "text": text,
        "finish": finish,
        "forced_answer": forced,
    }
    return {prefix + name: value for name, value in columns.items()}


def found_forks(after_minus="answer: 7.", text=TEXT, truth="7", budget=300, flips=(), **ending):
    """A model that writes `text`, but for a minus in place of the plus, which decides its end."""
    rng, others = np.random.default_rng(0), {IDLE: ",", DECISIVE: "-"}
    base = {"question": 0, "pieces": list(text), **completion(text, **ending)}
    base |= {"prompt": [], "runner_up": [], "runner_up_pieces": [], "p1": [], "p2": []}
    steps = [
        {"question": 0, "step": step, "character": step, "taken": 1 - 0.4 * len(other)}
        | {
            "alternatives": list(map(ord, other)),
            "probabilities": [0.4] * len(other),
            "pieces": list(other),
        }
        for step in range(len(text))
        for other in [others.get(step, "")]
    ]

    def sample(wanted):
        is_free = wanted.step < DECISIVE or wanted[1:3] == (DECISIVE, None)
        is_minus = wanted.token == ord("-") or (is_free and rng.random() < 0.4)
        whole = f"{text[:DECISIVE]}-b.\n{after_minus}" if is_minus else text
        place = {
            "question": 0,
            "step": wanted.step,
            "token": wanted.token,
            "character": wanted.step,
        }
        return (
            place | completion(whole[wanted.step :], **ending) | {"cost": len(text) - wanted.step}
        )

    questions = pd.DataFrame([{"question": 0, "prompt": "How many?", "truth": truth}])
    sampled = SampledBase(
        Grader(TASK, TASK.problems(questions)[0], True), FORKS, base, steps, False
    )
    spend({0: sampled}, lambda wanted, _: list(map(sample, wanted)), budget)
    swaps = [
        {"question": 0, "step": step, "rank": 2, "token2": ord(others[step]), "piece": others[step]}
        | completion(branch)
        | completion("", None, prefix="noise_")
        for step, branch in flips
    ]
    graded = parse_answers.grade(FORKS, parse_answers.Params(TASK, True), questions, [base], swaps)
    curves = curve_rows(sampled, CURVES) | {CURVES.steps: steps} if budget else {}
    return FoundForks(TASK, questions, [SearchedQuestion(base, swaps, {})], graded, curves)


def listing(**world):
    return list_forks(found_forks(**world), Questions(max_new_tokens=30, max_steps=2))


def test_the_fork_is_marked_and_a_flip_that_sampling_does_not_bear_out_is_told_apart():
    shown = listing(flips=[(IDLE, "answer: 9."), (DECISIVE, "answer: 7.")])
    assert "  So: a«1»+b.\n  answer: 5.\n\nAnswer: 5. The truth is 7." in shown
    assert re.search(
        r"«1» step 5: '\+'\n +answers in \d+ samples: 5 \(\d+\)\n"
        r" +or '-' \(p 0.40\), a fork of size (0.9\d|1.00) .*\n"
        r" +answers in \d+ samples: 7 \(\d+\)\n",
        shown,
    )
    assert "confirm a fork at 1 step.\nThe answer is settled from step 6 of 19." in shown
    assert shown.splitlines()[-4:] == [
        "Of 2 swaps finished greedily, 2 flip the answer.",
        "Sampling has not confirmed these, so they may be chance:",
        "    step 2: ':' → ',' gives 9, not 5 (wrong to wrong)",
        "--max-steps 2 was reached, so other steps may flip too.",
    ]
    five, _, marks = (line for line in shown.splitlines() if "|" in line or "forks  " in line)
    bars = five.split("|")[1]
    assert set(bars[: DECISIVE + 1]) <= set("▄▅▆")
    assert set(bars[DECISIVE + 1 :]) == {"█"}
    assert marks.index("1") == five.index("|") + 1 + DECISIVE


def test_without_a_fork_it_says_how_large_a_one_it_would_have_found():
    assert "No fork was confirmed by" in (shown := listing(after_minus="answer: 5."))
    assert "One of size 0." in shown
    assert "too few to rule out one of any size" in listing(budget=1)


def test_a_side_that_only_gives_no_answer_is_reported_as_that():
    shown = listing(after_minus="Who knows?")
    assert "No fork was confirmed" in shown
    assert "only in how often an answer is read, which is no fork, at step 5." in shown


def test_a_forced_answer_says_why_it_was_forced():
    shown = listing(budget=0, truth="5", finish="length", forced=" 5.")
    assert "Completion, cut off at 30 tokens:" in shown
    assert "Answer: 5 (forced, since the completion was cut off). That is right." in shown
    assert "Does --answer fit" in listing(budget=0, text="It is blue.")


def test_no_control_character_reaches_the_terminal():
    shown = listing(text="\x1b[2J\r\x07\x9b\u202e\u2028\x00\nanswer: 5.")
    assert r"\x1b[2J\r«1»\x07\x9b\u202e\u2028\x00" in shown
    categories = {unicodedata.category(character) for character in shown.replace("\n", "")}
    assert not categories & {"Cc", "Cf", "Zl"}


def stored(found, system_prompt=None):
    """As much of a `Run` as the two commands read."""
    (answer,), (question,) = found.graded.greedy.values(), TASK.problems(found.questions).values()
    right = TASK.is_right(question, answer.parsed)
    tables = {
        declared.path.removeprefix("models/{model}/").removesuffix(".parquet"): as_frame(
            arrow_table(declared, rows)
        )
        for declared, rows in found.curves.items()
    }
    tables["questions"] = found.questions
    tables["questions/completions/greedy"] = pd.DataFrame([found.searched[0].greedy])
    tables["questions/graded_questions"] = pd.DataFrame(
        {
            "question": [0],
            "answer": answer.parsed,
            "forced_answer": None,
            "right": right,
            "forced_right": None,
            "truth": question.truth,
        }
    )
    config = {"models": {"m": {"system_prompt": system_prompt}}, "questions": {"force": True}}
    return SimpleNamespace(
        config=config,
        models=["m"],
        names=lambda _: tables,
        table=lambda name, model=None: tables[name],
    )


@pytest.mark.parametrize("truth", ["5", "7"])
def test_a_pair_chooses_the_right_side_of_a_fork(truth):
    (pair,) = preference_pairs(stored(found_forks(truth=truth)), "m")
    texts = {"5": TEXT, "7": "So: a-b.\nanswer: 7."}
    assert (pair["prompt"], pair["chosen"], pair["rejected"]) == (
        "How many?",
        texts.pop(truth),
        *texts.values(),
    )
    assert pair["shared_characters"] == DECISIVE
    assert pair["chosen_right"] > 0.9 > 0.1 > pair["rejected_right"]


@pytest.mark.parametrize("world", [{"truth": "6"}, {"truth": None}, {"after_minus": "answer: 5."}])
def test_there_is_no_pair_without_a_fork_that_has_a_right_side(world):
    assert preference_pairs(stored(found_forks(**world)), "m") == []


def test_a_pair_keeps_what_else_the_model_was_told():
    (pair,) = preference_pairs(stored(found_forks(), "Be brief."), "m")
    assert [turn["content"] for turn in pair["prompt"]] == ["Be brief.", "How many?"]
    assert pair["rejected"] == [{"role": "assistant", "content": TEXT}]


def test_two_runs_are_compared_by_question():
    first = stored(found_forks(truth="5"))
    totals, rows = compare_questions(
        {"a": first, "b": stored(found_forks("answer: 8.", truth="8"))}
    )
    assert ["right", "1", "of", "1", "(100%)", "0", "of", "1", "(0%)"] in map(
        str.split, totals.splitlines()
    )
    assert "32% of the completion" in totals
    assert "1 after the same text, and 0 between the same two answers" in totals
    assert "5 (right), settled at 6/19, 1 fork" in rows

    totals, rows = compare_questions({"a": first, "b": stored(found_forks(budget=0))})
    assert "share" not in totals
    assert "5 (wrong)  " in rows
    other = stored(found_forks(budget=0))
    other.table("questions").loc[0, "prompt"] = "How few?"
    assert "No question was asked of all" in compare_questions({"a": first, "b": other})[0]
