"""`tokengeo.notebook.forks`, `trace` and `tokengeo forks`, on a tiny model."""

import re
import subprocess
import sys
import unicodedata

import pandas as pd
import psutil
import pytest
import worker_tasks
from in_process import graph_for, run

from tokengeo.cli import main
from tokengeo.cli.fork_listing import list_forks
from tokengeo.config.loading import parse_config
from tokengeo.config.schema import Model
from tokengeo.errors import UserError
from tokengeo.forks.prompting import Prompting
from tokengeo.forks.search import Swap
from tokengeo.forks.stages import parse_answers
from tokengeo.forks.task import Cue
from tokengeo.models.backends.protocol import Completion, Limits
from tokengeo.models.text import Tokenizer
from tokengeo.notebook import forks, open_run, trace, unload_model
from tokengeo.notebook.found_forks import FoundForks
from tokengeo.notebook.model_process import SearchedQuestion, _shared_characters
from tokengeo.notebook.worker import with_model
from tokengeo.studies.questions.config import Questions
from tokengeo.studies.questions.outputs import FORKS
from tokengeo.studies.questions.task import QuestionTask
from tokengeo.studies.registry import Config

TINY = "tiny:llama"
ANY_CHARACTER = r"(\d+|\w)"  # finds an answer in what random weights write
SEARCH = {"max_new_tokens": 10, "max_steps": 4, "top_k": 3, "min_p2": 0.04}


@pytest.fixture(autouse=True, scope="module")
def _no_worker_is_left():
    yield
    unload_model()


def workers():
    children = psutil.Process().children()
    return [child.pid for child in children if "notebook.worker" in " ".join(child.cmdline())]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"prompts": []}, "There is no prompt"),
        ({"prompts": ["a", " "]}, "Prompt 1 is empty"),
        ({"prompts": ["a", None]}, "Prompt 1 should be text, not NoneType"),
        ({"prompts": "caf\udce9"}, "The prompt is not valid UTF-8"),
        ({"prompts": pd.DataFrame({"question": ["a"]})}, "prompts should be one value or a list"),
        ({"prompts": ["a", "b"], "truth": "12"}, "truth needs one value for each prompt: 2, not 1"),
        ({"truth": "many"}, "finds no answer in the truth"),
        ({"answer": "numbre"}, "did you mean number"),
        ({"answer": "move"}, "needs the position"),
        ({"answer": f"{worker_tasks.__file__}:absent"}, "has no function absent"),
        ({"min_p2": 2}, "^min_p2: should be less than or equal to 1"),
        ({"top_k": 1, "dtype": "half"}, "^dtype: should be .*\ntop_k: should be"),
    ],
)
def test_bad_arguments_fail_before_a_model_is_loaded(arguments, message):
    unload_model()
    with pytest.raises(UserError, match=message):
        forks(TINY, **{"prompts": "a"} | arguments)
    assert not workers()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--max-steps", "0"], "max_steps: should be"),
        (["--answer", "(a"], "not a regular"),
        (["--answer", "move", "--fen", "8/8"], "8/8"),
    ],
)
def test_bad_flags_fail_before_a_model_is_loaded(flags, message):
    with pytest.raises(SystemExit, match=f"^tokengeo: .*{message}"):
        main(["forks", TINY, "a", *flags])
    assert not workers()


@pytest.mark.slow
def test_a_mark_never_splits_a_character(tiny):
    tokenizer = Tokenizer(tiny("llama"))
    prompting = Prompting(None, tokenizer, Limits(20, frozenset()), None)
    greedy, branch = (Completion(tokenizer.encode(text)) for text in ("€ é!", "€ è!"))
    assert len(greedy.tokens) == 7  # a token for each byte, and the two differ in the sixth
    assert _shared_characters(prompting, greedy, Swap(5, 2, None, branch, None)) == len("€ ")


def listing(text, branches, truth=None, finish="stop", forced=" 5."):
    """The listing of a completion of one token per character. Each branch is (step, columns)."""

    def completion(text, finish="stop", forced=" 5.", prefix=""):
        columns = {"tokens": list(text), "text": text, "finish": finish, "forced_answer": forced}
        return {prefix + name: value for name, value in columns.items()}

    greedy = {"question": 0, "pieces": list(text), **completion(text, finish, forced)}
    swaps = []
    for step, columns in branches:
        noise = columns.pop("noise", None)
        swap = {"question": 0, "step": step, "rank": 2, "p1": 0.6, "p2": 0.25}
        swap |= completion(noise or "", "stop" if noise else None, prefix="noise_")
        swaps.append(swap | completion(**columns) | {"piece": columns["text"][step]})
    task = QuestionTask.of(Cue("The answer is", 8), "number")
    questions = pd.DataFrame([{"question": 0, "prompt": "How many?", "truth": truth}])
    graded = parse_answers.grade(
        FORKS, parse_answers.Params(task, True), questions, [greedy], swaps
    )
    searched = SearchedQuestion(greedy, swaps, [step for step, _ in branches], {})
    settings = Questions(max_new_tokens=30, max_steps=4)
    return list_forks(FoundForks(task, questions, [searched], graded), settings)


def test_the_listing_marks_each_fork_and_says_where_it_leads():
    text = "So:\nanswer: 5."
    branches = [
        (2, {"text": "So\nanswer: 7.", "noise": text}),
        (4, {"text": "So:\nwe get 5.", "noise": "So:\nanswer: 6."}),
        (6, {"text": "So:\nan' so on", "finish": "length", "forced": " 9."}),
        (7, {"text": "So:\nansa", "forced": ""}),
    ]
    assert listing(text, branches, truth="7").splitlines() == [
        "Completion:",
        "",
        "  So«1»:",
        "  an«2»swer: 5.",
        "",
        "Answer: 5. The truth is 7.",
        "",
        r"«1» step 2: ':' (p 0.6) → '\n' (p 0.25)",
        r"    '\nanswer: 7.'",
        "    leads to 7, not 5: wrong to right",
        "",
        "«2» step 6: 's' (p 0.6) → \"'\" (p 0.25)",
        '    "\' so on"',
        "    leads to 9, not 5: wrong to wrong (both forced; the branch was cut off)",
        "",
        "2 forks among 3 swaps compared.",
        "1 more could not be compared, for lack of an answer.",
        "--max-steps 4 was reached, so other steps may hold forks.",
        "Noise check: of 2 steps resumed with no swap, 1 changed the text and 1 the answer.",
    ]


def test_the_listing_says_when_there_is_no_fork_or_no_ending():
    shown = listing("It is", [(0, {"text": "So 5."})], truth="5", finish="length")
    assert "Completion, cut off at 30 tokens:" in shown
    assert "Answer: 5 (forced, since the completion was cut off). That is right." in shown
    assert "No fork was found among 1 swap tried." in shown
    assert "Answer: 5 (forced, since the completion marks no answer)." in listing("It is 6.", [])
    assert "Does --answer fit" in listing("Blue.", [(0, {"text": "Red."})], forced=" blue")
    assert "No fork was found, and no swap was tried" in listing("It is 5.", [])


def test_no_control_character_reaches_the_terminal():
    hostile = "\x1b[2J\r\x07\x9b\u202e\u2028\x00"
    shown = listing(
        f"{hostile}\n\nThe answer is 5.", [(1, {"text": f"\x1b{hostile}\n\nThe answer is 6."})]
    )
    assert r"\x1b«1»[2J\r\x07\x9b\u202e\u2028\x00" in shown
    categories = {unicodedata.category(character) for character in shown.replace("\n", "")}
    assert not categories & {"Cc", "Cf", "Zl"}


@pytest.fixture(scope="module")
def questions_run(tmp_path_factory):
    settings = {**SEARCH, "answer": ANY_CHARACTER, "noise_floor_share": 0.5}
    source = {"file": "generated:arithmetic", "count": 3, "truth": "answer"}
    model = {"source": TINY, "studies": ["questions"], "system_prompt": "Be brief."}
    raw = {"seed": 3, "models": {"m": model}, "questions": source | settings}
    folder = tmp_path_factory.mktemp("results") / "default"
    run(graph_for(parse_config(raw, Config)), folder, "questions_transport", "grade_answers")
    return open_run(folder), {**settings, "seed": 3, "system_prompt": "Be brief."}


@pytest.mark.slow
def test_forks_gives_the_table_of_a_run(questions_run):
    stored, settings = questions_run
    questions, expected = stored.table("questions"), stored.swaps("m")
    found = forks(TINY, questions["prompt"], truth=questions["truth"], **settings)
    assert set(expected["significant"].dropna()) == {True, False}
    assert expected["transition"].notna().any()
    assert set(expected["rank"]) == {2, 3}
    assert expected[["entropy", "blurriness"]].gt(0).all(axis=None)
    pd.testing.assert_frame_equal(found, expected, check_exact=True)

    without_swaps = forks(TINY, "Name a colour.", max_new_tokens=3, min_p2=1)
    pd.testing.assert_frame_equal(without_swaps, expected.iloc[:0])


@pytest.mark.slow
def test_a_lambda_is_a_rule_and_the_model_is_loaded_once_for_both_functions(tiny):
    table = forks(TINY, "Name a colour.", answer=lambda text: f"<{text[-1]}>", **SEARCH)
    assert table["branch_answer"].str.fullmatch(r"(?s)<.>").all()
    (worker,) = workers()

    with pytest.raises(UserError, match=r"^layer is 9"):
        trace(TINY, "x", layer=9)
    with pytest.raises(UserError, match="the model's context is 1024"):
        forks(TINY, "x", max_new_tokens=2000)
    assert with_model(Model(source=TINY, studies=[]), worker_tasks.has_weights)
    steps = trace(TINY, "Name a colour.", max_new_tokens=SEARCH["max_new_tokens"])
    assert workers() == [worker]

    assert steps.attrs["layer"] == 2  # of 4
    tokenizer, runners_up = Tokenizer(tiny("llama")), table[table["rank"] == 2]
    assert tokenizer.decode(steps["token_id"].values.tolist()) == table["greedy_text"][0]
    swapped = steps.isel(step=runners_up["step"].tolist())
    pieces = [tokenizer.piece(token) for token in swapped["runner_up_id"].values.tolist()]
    assert pieces == runners_up["branch_token"].tolist()
    assert swapped["blurriness"].values == pytest.approx(runners_up["blurriness"], rel=1e-4)


@pytest.mark.slow
def test_the_command_shows_the_tables_forks_without_jax_or_a_run(tmp_path):
    program = (
        "import sys; from tokengeo.cli import main; main();"
        "assert not {'jax', 'torch'} & set(sys.modules)"
    )
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in SEARCH.items()]
    words = ["forks", TINY, "Name a colour.", "--answer", ANY_CHARACTER, *flags]
    done = subprocess.run(
        [sys.executable, "-c", program, *words], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert not list(tmp_path.iterdir())

    table = forks(TINY, "Name a colour.", answer=ANY_CHARACTER, **SEARCH)
    expected = table[table["significant"]]
    assert f"{len(expected)} forks among {table['significant'].count()} swaps" in done.stdout
    assert re.findall(r"» step (\d+)", done.stdout) == [str(step) for step in expected["step"]]
    assert re.findall(r"leads to (\w+)", done.stdout) == expected["branch_answer"].tolist()
    marked = re.findall(r"«\d+»(?:«\d+»)*(?! step)", done.stdout)
    assert len(marked) == expected["step"].nunique()
