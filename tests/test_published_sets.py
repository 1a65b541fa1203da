"""Made-up questions in the shapes of published sets: options, truths and chat turns."""

import json
from string import ascii_uppercase

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic_core import to_jsonable_python

from tokengeo.config.loading import parse_config
from tokengeo.errors import UserError
from tokengeo.forks.conversation import conversations
from tokengeo.models.chat import Conversation
from tokengeo.pipeline.stage import Wildcards
from tokengeo.store.tables import read_table, write_table
from tokengeo.studies.questions.answers.expression import MathRule
from tokengeo.studies.questions.outputs import PROMPTS, QUESTIONS
from tokengeo.studies.questions.stages.read_questions import check, preview_questions
from tokengeo.studies.questions.supply import Supply
from tokengeo.studies.registry import Config

TEXTS = ["bat", "wren", "moth"]
LETTERED = "Bird?\nA) bat\nB) wren\nC) moth"


def config_of(path, seed=0, **keys):
    model = {"source": "tiny:llama", "studies": ["questions"], "layer": 2}
    raw = {"models": {"m": model}, "seed": seed, "questions": {"file": str(path), **keys}}
    return parse_config(raw, Config)


def saved(folder, rows, ending="jsonl"):
    path = folder / f"set.{ending}"
    if ending == "jsonl":
        path.write_text("\n".join(map(json.dumps, rows)))
    else:
        getattr(pd.DataFrame(rows), f"to_{ending}")(path, index=False)
    return path


def asked(folder, rows, ending="jsonl", **keys):
    return preview_questions(config_of(saved(folder, rows, ending), **keys))


def objects(**lists):
    return pd.DataFrame(lists).to_dict("records")


SCORED = {"choices": TEXTS, "labels": [0, 1, 0]}
SHAPES = {
    "MMLU": ({"o": TEXTS, "t": 1}, {"truth_as": "index"}),
    "MMLU's CSV": (
        {"w": "bat", "x": "wren", "y": "moth", "z": "", "t": "B"},
        {"options": [*"wxyz"]},
    ),
    "Belebele": ({"o": TEXTS, "t": "2"}, {"truth_as": "index_from_1"}),
    "ARC": ({"o": {"text": TEXTS, "label": ["1", "2", "3"]}, "t": "2"}, {}),
    "CommonsenseQA": ({"o": objects(label=[*"ABC"], text=TEXTS), "t": "B"}, {}),
    "MedQA": ({"o": dict(zip("ABC", TEXTS, strict=True)), "t": "wren"}, {}),
    "AQuA": ({"o": ["A)bat", "B)wren", "C)moth"], "t": "(b)"}, {}),
    "GPQA": ({"x": "bat", "t": "wren", "y": "moth"}, {"options": [*"xty"]}),
    "BIG-bench": ({"o": {"bat": 0, "wren": 1, "moth": 0}}, {"truth": "o"}),
    "scores alone": ({"o": objects(text=TEXTS, correct=[False, True, False])}, {"truth": None}),
    "TruthfulQA": ({"o": SCORED}, {"truth": "o"}),
    "a blank option": ({"o": {"choices": ["", *TEXTS], "labels": [0, 0, 1, 0]}}, {"truth": "o"}),
    "scores apart": ({"o": TEXTS, "t": [0, 1, 0]}, {}),
}


@pytest.mark.parametrize("ending", ["jsonl", "parquet", "csv"])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_of_options_gives_the_same_question(tmp_path, shape, ending):
    row, keys = SHAPES[shape]
    keys = {"options": "o", "truth": "t", **keys}
    table = asked(tmp_path, [{"Question": "Bird?", **row}], ending, **keys)
    assert table[["prompt", "options", "truth"]].to_numpy().tolist() == [[LETTERED, TEXTS, "B"]]


@pytest.mark.parametrize(
    ("options", "truth", "keys", "expected"),
    [
        ({"text": ["2", "4"], "label": ["1", "2"]}, "2", {}, "B"),
        (["B", "A"], "A", {}, "A"),
        (["B", "A"], "A", {"truth_as": "text"}, "B"),
        (["5", "7"], 7, {}, "B"),
        (["5", "7"], "B", {"answer": "number"}, "7"),
        (["same", "same"], 1, {"truth_as": "index"}, "B"),
        (["Co", "CO"], "CO", {}, "B"),
        ({"A": 0.5, "B": 0.25}, 0.25, {}, "B"),
        ([*"abcdefghijkl"], 10, {"truth_as": "index"}, "K"),
    ],
)
def test_a_truth_that_could_be_taken_for_another(tmp_path, options, truth, keys, expected):
    rows = [{"question": "?", "o": options, "t": truth}]
    assert asked(tmp_path, rows, options="o", truth="t", **keys)["truth"].tolist() == [expected]


@pytest.mark.parametrize(
    ("options", "truths", "keys", "message"),
    [
        (TEXTS, [0, 2], {}, "set questions.truth_as: index"),
        (["1", "2", "3"], [1, 2], {}, "place or its text"),
        (TEXTS, [1, 2, 3], {"truth_as": "index"}, "count from 1"),
        (["O", "A", "B"], ["O", "A"], {}, "truth_as to text or label"),
        ({"x": 1, "y": 1}, [""], {"truth": "o"}, "2 of its options are scored as right"),
        (["x"], ["A"], {}, "line 1: It should have 2 to 26 options, not 1"),
        ("x; y", ["A"], {}, "should be a list"),
        ({"names": TEXTS}, ["A"], {}, "as in `o.NAME`"),
        (TEXTS, ["A"], {"prompt": "{question}"}, "needs {options}"),
        (TEXTS, ["A"], {"options": [], "shuffle_options": True}, "need questions.options"),
    ],
)
def test_unclear_options_are_refused(tmp_path, options, truths, keys, message):
    rows = [{"question": "?", "o": options, "t": truth} for truth in truths * 2]
    with pytest.raises(UserError, match=message):
        asked(tmp_path, rows, **{"options": "o", "truth": "t", **keys})


@given(st.lists(st.integers(0, 99).map("x{}".format), min_size=2, unique=True), st.integers(0, 99))
def test_the_truth_follows_its_option(tmp_path_factory, texts, seed):
    texts = texts[:26]
    rows = [{"question": "?", "o": texts, "t": place} for place in range(len(texts))]
    keys = {"options": "o", "truth": "t", "truth_as": "index", "shuffle_options": True}
    table = asked(tmp_path_factory.getbasetemp(), rows, seed=seed, **keys)
    for row, right in zip(table.itertuples(), texts, strict=True):
        assert sorted(row.options) == sorted(texts)
        assert row.options[ascii_uppercase.index(row.truth)] == right
        assert f"{row.truth}) {right}" in row.prompt.split("\n")


def test_the_order_of_options_depends_on_the_seed_and_not_on_the_count(tmp_path):
    def letters(**keys):
        rows = [{"question": "?", "o": TEXTS, "t": "A"}] * 30
        return "".join(
            asked(tmp_path, rows, options="o", truth="t", shuffle_options=True, **keys).truth
        )

    assert set(letters()) == set("ABC")
    assert letters(count=20) == letters()[:20] != letters(seed=1)[:20]


@pytest.mark.parametrize(
    ("truth", "expected"),
    [
        (r"36 \mbox{ cm}^2", "36"),
        (r"5.4 \text{ cents}", "5.4"),
        ("$3$,$-3$", "3, -3"),
        (r"\left( 3, \frac{\pi}{2} \right)", None),
        (r"\text{Evelyn}", None),
        (r"90^\circ", "90"),
        (r"\$32,\!348", "32348"),
        (r"(-\infty, 0]", None),
        (r"\begin{pmatrix} -7 \\ 16 \end{pmatrix}", None),
        (r"y = 2x + 3", None),
    ],
)
def test_truths_as_math_writes_them(tmp_path, truth, expected):
    table = asked(tmp_path, [{"question": "?", "t": truth}], truth="t", answer="math")
    assert table["truth"][0] in (expected, truth)
    assert MathRule("math").same(table["truth"][0], expected or truth)


def chat(*texts, roles=("user", "assistant"), names=("role", "content")):
    return [dict(zip(names, (roles[n % 2], text), strict=True)) for n, text in enumerate(texts)]


@pytest.mark.parametrize("ending", ["jsonl", "parquet", "csv"])
@pytest.mark.parametrize(
    "turns",
    [
        chat("Hi", "Hello", "6 times 7?", "42"),
        chat("Hi", "Hello", "6 times 7?", "42", roles=("human", "gpt"), names=("from", "value")),
        chat(*([{"type": "text", "text": text}] for text in ("Hi", "Hello", "6 times 7?", "42"))),
    ],
)
def test_the_last_reply_never_reaches_the_prompt(tmp_path, turns, ending):
    table = asked(tmp_path, [{"m": turns}], ending, messages="m", truth="m")
    assert table[["turns", "prompt", "truth"]].to_numpy().tolist() == [
        [chat("Hi", "Hello"), "6 times 7?", "42"]
    ]
    with pytest.raises(UserError, match=r"Set `questions\.messages: m`"):
        asked(tmp_path, [{"m": turns}], ending, prompt="{m}")


def test_a_tools_output_is_not_taken_for_the_reply(tmp_path):
    turns = [*chat("6 times 7?", "multiply(6, 7)"), {"role": "tool", "content": "42"}]
    with pytest.raises(UserError, match="ends with no reply"):
        asked(tmp_path, [{"m": turns}], messages="m", completion="m")


def test_a_reply_whose_thinking_is_kept_apart_is_not_followed_without_it(tmp_path):
    question, reply = chat("6 times 7?", "42")
    rows = [{"m": [question, reply | {"reasoning_content": "Six sevens."}]}]
    with pytest.raises(UserError, match="thinking apart, in `reasoning_content`"):
        asked(tmp_path, rows, messages="m", completion="m")
    assert asked(tmp_path, rows, messages="m")["prompt"].tolist() == ["6 times 7?"]


def test_examples_and_a_prefill_reach_the_model_through_the_stored_table(tmp_path):
    rows = [{"m": [{"role": "system", "content": "Be brief."}, *chat("Why?")]}, {"m": chat("How?")}]
    table = asked(tmp_path, rows, messages="m", few_shot=chat("1 + 1?", "2"), prefill="So")
    write_table(tmp_path / "stored.parquet", QUESTIONS, table.to_dict("records"))
    examples = (("user", "1 + 1?"), ("assistant", "2"))
    assert list(conversations(read_table(tmp_path / "stored.parquet"))) == [
        Conversation((("system", "Be brief."), *examples), "So"),
        Conversation(examples, "So"),
    ]


def test_keys_that_are_not_set_leave_no_trace_in_a_fingerprint(tmp_path):
    config = config_of(saved(tmp_path, [{"question": "Why?"}]))
    supply = Supply.of(config.questions, seed=1)
    assert list(to_jsonable_python(supply)) == ["file", "prompt", "fen", "play_first", "seed"]
    write_table(tmp_path / "p.parquet", PROMPTS, [supply.prompt_of(0, *supply.whole_file()).row()])
    assert read_table(tmp_path / "p.parquet").to_dict("list") == {
        "question": [0],
        "prompt": ["Why?"],
    }


def test_a_runs_own_config_gives_the_same_section(tmp_path):
    path = saved(tmp_path, [{"question": "?", "o": TEXTS}])
    config = config_of(path, options="o", few_shot=chat("1 + 1?", "2"))
    assert config.questions.answer == "choice"
    assert parse_config(config.model_dump(mode="json"), Config) == config


GPQA = ["Correct Answer", "Incorrect Answer 1", "Incorrect Answer 2"]
SHARED = {
    "chat_messages.jsonl": ({"messages": "messages", "truth": "ideal"}, ["42", "5"]),
    "stray_quotes.tsv": ({"truth": "answer", "quoted": False}, ["4", "3"]),
    "truth_is_index.jsonl": ({"options": "choices", "truth": "answer", "truth_as": "index"}, "AC"),
    "digit_labels.jsonl": ({"options": "choices", "truth": "answerKey"}, "AB"),
    "options_as_objects.jsonl": (
        {
            "prompt": "{question.stem}\n{options}",
            "options": "question.choices",
            "truth": "answerKey",
        },
        "BA",
    ),
    "right_answer_column.csv": ({"options": GPQA, "truth": GPQA[0]}, "AA"),
    "scored_options.json": ({"prompt": "{input}\n{options}", "options": "target_scores"}, "AB"),
    "no_header.csv": (
        {"columns": ["question", *"abcd", "answer"], "options": [*"abcd"], "truth": "answer"},
        "BCA",
    ),
    "no_header_two_columns.tsv": ({"columns": ["question", "a"], "truth": "a"}, ["7", "1200"]),
    "math_truths.jsonl": (
        {"prompt": "{problem}", "truth": "answer", "answer": "math"},
        ["36", "3, -3"],
    ),
    "one_bad_row.jsonl": ({"prompt": "{input}", "truth": "target", "answer": "choice"}, "A-B"),
}


@pytest.mark.parametrize("name", SHARED)
def test_the_shared_files(shared_data, capsys, name):
    keys, truths = SHARED[name]
    config = config_of(shared_data / "failing/questions" / name, **keys)
    assert preview_questions(config)["truth"].fillna("-").tolist() == list(truths)
    check(config, Wildcards())
    assert ("line 2" in capsys.readouterr().out) == ("-" in list(truths))
