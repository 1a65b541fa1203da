"""Every recipe of docs/recipes.md, with its own files and commands, on a tiny model.

That of a running server is in test_vllm_server.py, which has the server.
"""

import json
import re
import shutil

import chess.pgn
import pandas as pd
import pytest
import torch
from conftest import SMOL
from cookbook import RECIPES, Cook, files_of
from numpy.linalg import norm
from small_runs import SEARCH, model_jobs
from transformers import AutoModelForCausalLM, AutoTokenizer
from workspace import ROOT, assert_same_results

from tokengeo.config.loading import load_text, read_yaml
from tokengeo.games import read_pgn
from tokengeo.models.tiny import END, build_tiny
from tokengeo.notebook import open_run
from tokengeo.studies.chess.games.random_games import probe_game
from tokengeo.studies.registry import Config

TINY = read_yaml(ROOT / "config/tiny.yaml", Config)
TINY_MODEL = {SMOL: "tiny:llama"}
FEW_TOKENS = {"max_new_tokens": 8, "cue_tokens": 2, "min_p2": 0.02, "sampling": {"budget": 20}}
FEW_FIGURES = {"plots": {"dpi": 30}}
# Which pieces may follow which. The thinking opens with a guess, and then decides the answer.
SCRIPT = {
    "<|assistant|>": ["<think>\nThe answer"],
    "<think>\nThe answer": [" is 9."],
    " is 9.": [" Subtract", " Add"],
    " Subtract": [" the 5."],
    " the 5.": ["\n</think>\n\nThe answer is 7."],
    "\n</think>\n\nThe answer is 7.": [END],
    " Add": [" them up."],
    " them up.": ["\n</think>\n\nI have it."],
    "\n</think>\n\nI have it.": [END],
    "Ġis": ["Ġ"],  # with which the cue ends
    "Ġ": ["3"],
    "3": [END],
}


@pytest.fixture
def cook(fresh):
    return Cook(fresh)


def run_of(cook, name):
    return open_run(cook.folder / "results" / name)


def test_a_test_follows_every_recipe():
    tests = "".join(file.read_text() for file in ROOT.glob("tests/test_*.py"))
    assert set(re.findall(r'cook\.(?:follow|steps)\(\s*"(.+?)"', tests)) == RECIPES.keys()


@pytest.mark.slow
def test_your_own_questions(cook):
    cook.follow("Your own questions", {"questions": FEW_TOKENS, **FEW_FIGURES}, TINY_MODEL)
    saved, run = pd.read_csv(cook.folder / "sums.csv", dtype=str), run_of(cook, "sums")
    exported = pd.read_csv(run.folder / "export/swaps_smol.csv", dtype=str)
    asked = exported[["prompt", "truth"]].drop_duplicates()
    assert asked.to_numpy().tolist() == saved.to_numpy().tolist()
    assert run.table("questions/settled", "smol")["question"].tolist() == [0, 1]
    assert set(run.claims["outcome"]) == {"inconclusive"}


@pytest.mark.slow
def test_the_real_model_ends_the_first_recipes_answers_with_room_to_spare(cook, pretrained):
    no_swaps = {"questions": {"min_p2": 1, "sampling": {"budget": 0}}}
    cook.save("Your own questions", no_swaps, {SMOL: pretrained(SMOL)})
    cook.command("./run snakemake forks --configfile mine.yaml")
    run = run_of(cook, "sums")
    completions = run.table("questions/completions/greedy", "smol")
    limit = load_text(files_of("Your own questions")["mine.yaml"])["questions"]["max_new_tokens"]
    assert completions["finish"].tolist() == ["stop", "stop"]
    assert completions["tokens"].map(len).max() < min(50, limit / 2)
    assert run.table("questions/graded_questions", "smol")["right"].tolist() == [True, True]


@pytest.mark.slow
def test_a_published_set(cook):
    mmlu = {
        "question": ["Which is a bird?", "What is 1 + 1?", "Which is left out?"],
        "subject": ["zoology", "arithmetic", "logic"],
        "choices": [["bat", "cod", "wren", "ant"], ["2", "0", "1", "3"], list("wxyz")],
        "answer": [2, 0, 3],
    }
    pd.DataFrame(mmlu).to_parquet(cook.folder / "test-00000-of-00001.parquet")
    smaller = {"questions": FEW_TOKENS | {"count": 2}}
    plan, _, shown = cook.follow("A published set", smaller, TINY_MODEL)
    assert re.search(r"questions: +2,", plan.printed)
    assert "forced_answer" in shown.printed

    run = run_of(cook, "mmlu")
    graded = run.table("questions/graded_questions", "smol")
    assert graded["truth"].tolist() == ["C", "A"]  # and not B, whose text is the index 0
    assert graded["forced_right"].tolist() == graded["forced_answer"].eq(graded["truth"]).tolist()
    assert set(run.table("questions/curve", "smol")["answer"]) <= set("ABCD")
    assert "bird?\nA) bat\nB) cod\nC) wren\nD) ant\nThink" in run.swaps("smol")["prompt"][0]


@pytest.mark.slow
def test_a_transcript(cook, tiny):
    smaller = {"questions": {"max_new_tokens": 64, "cue_tokens": 2, "sampling": {"budget": 10}}}
    _, shown = cook.follow("A transcript", smaller, TINY_MODEL)
    chat = json.loads((cook.folder / "chats.jsonl").read_text())
    asked, reply = (turn["content"] for turn in chat["messages"])
    run, tokenizer = run_of(cook, "chats"), AutoTokenizer.from_pretrained(tiny("llama"))
    (base,) = run.table("questions/completions/greedy", "smol").itertuples()
    whole = tokenizer.decode([*base.prompt, *base.tokens])
    assert whole == f"<|user|>{asked}{END}<|assistant|>{reply}{END}"

    found = run.curve("smol", 0)
    assert found.table["step"].unique().tolist() == list(range(len(base.tokens) + 1))
    at_end = found.table.query("step == step.max() and probability > 0.5")
    assert at_end[["answer", "probability"]].to_numpy().tolist() == [["17", pytest.approx(1)]]
    assert found.settled["right"].tolist() == [False]
    assert "".join(found.sentences["text"]) == reply
    assert re.search(r"1 +We add the 5\. +[01]\.\d+", shown.printed)


def scripted_model(folder):
    """A tiny model whose next token is one of those that `SCRIPT` lists after its last."""
    build_tiny("llama", folder, tie_word_embeddings=False)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokenizer.add_tokens([piece for piece in SCRIPT if piece not in tokenizer.get_vocab()])
    tokenizer.save_pretrained(folder)
    model, ids = AutoModelForCausalLM.from_pretrained(folder), tokenizer.get_vocab()
    with torch.no_grad():
        for block in model.model.layers:  # so that the last token's embedding decides
            block.self_attn.o_proj.weight *= 1e-3
            block.mlp.down_proj.weight *= 1e-3
        model.model.norm.weight.fill_(1)
        model.lm_head.weight.zero_()
        for piece, followers in SCRIPT.items():
            for follower in followers:
                model.lm_head.weight[ids[follower]] += model.model.embed_tokens.weight[ids[piece]]
    model.save_pretrained(folder)
    return folder


@pytest.mark.slow
def test_a_thinking_model(cook):
    (cook.folder / "sums.csv").write_text(files_of("Your own questions")["sums.csv"])
    model = {"Qwen/Qwen3-1.7B": scripted_model(cook.folder / "thinker")}
    smaller = {"questions": {"max_new_tokens": 16, "cue_tokens": 2}, **FEW_FIGURES}
    *_, shown = cook.follow("A thinking model", smaller, model)

    found = run_of(cook, "thinking").curve("qwen3", 0)
    assert found.completion.startswith("<think>\nThe answer is 9.")
    assert found.steps["step"].tolist() == [0, 2, 4]  # of its 6 tokens
    # One reply marks a 7. The other marks nothing, and is then forced to say 3, and not the 9.
    at_start = found.table.query("step == 0").set_index("answer")["probability"]
    assert at_start.to_dict() == pytest.approx({"7": 0.5, "3": 0.5}, abs=0.15)
    deciding = {"7": " Subtract the 5.", "3": " Add them up."}[found.settled["answer"].item()]
    assert found.forks["taken"].tolist() == [deciding]
    assert found.settled["step"].item() == 4
    assert deciding in shown.printed


@pytest.mark.slow
def test_your_own_games_after_a_pilot(cook):
    """The two recipes end in the same command, which therefore computes once."""
    boards = (probe_game(1, number, 16) for number in range(90))
    games = (str(chess.pgn.Game.from_board(board)) for board in boards)
    (cook.folder / "club.pgn").write_text("\n\n".join(games))
    sections = "games", "probe_set", "branching", "stockfish", "claims"
    smaller = {name: TINY[name] for name in sections} | FEW_FIGURES
    cook.save("Your own games", smaller, TINY_MODEL | {"layer: 16": "layer: 2"})
    own_games = cook.steps("Your own games")
    assert model_jobs(next(own_games).computed) == set()
    assert (cook.folder / "results/club/probe_set/coverage.png").is_file()

    fewer = {"positions: 20": "positions: 2"}
    pilot, plan, full = cook.follow("A pilot, and then the full run", swaps=fewer)
    assert {"shard_completions/smol/0000", "probe_activations/smol/0000"} <= set(pilot.computed)
    assert "shard_completions/smol/0001" in full.computed
    assert model_jobs(pilot.computed).isdisjoint(full.computed)
    points = run_of(cook, "pilot").swaps("smol")["significant"].sum()
    assert re.search(rf"significant points: +{2 * points}\b", plan.printed)
    assert "Hours on the pilot's hardware" in plan.printed

    assert [done.computed for done in own_games] == [[]]
    played = [" ".join(map(str, game.move_stack)) for game in read_pgn(cook.folder / "club.pgn")]
    club = run_of(cook, "club")
    positions, probed = club.table("games/branch")["moves"], club.table("games/probe")["moves"]
    assert len(positions) == 4
    assert all(any(game.startswith(moves) for game in played) for moves in positions)
    assert set(probed) < set(played)
    assert not any(game.startswith(moves) for game in probed for moves in positions)


@pytest.mark.slow
def test_comparing_settings(finished, tmp_path):
    cook = Cook(finished.clone(tmp_path))
    model = TINY["models"]["neox"]
    demo = TINY | {"run": "demo", "models": {"neox": model}}
    (cook.folder / "config/config.yaml").write_text(json.dumps(demo))
    _, wider, compared = cook.follow("Comparing settings")
    assert model_jobs(wider.computed) == set()
    small, large = (
        run_of(cook, name).arrays("holonomy", "neox")["q"] for name in ("demo", "wider")
    )
    assert norm(large) / norm(small) == pytest.approx(100, rel=0.1)  # as the loop's area
    assert re.search(r"holonomy\.epsilon +0\.001 +0\.01\n", compared.printed)
    assert all(claim in compared.printed for claim in run_of(cook, "wider").claims["id"])


@pytest.mark.slow
def test_a_rule_of_your_own(cook):
    def steps():
        run = run_of(cook, "later")
        answers = run.table("questions/answers", "smol").query("significant.fillna(False)")
        return answers["step"], run.arrays("questions/holonomy", "smol")["step"].values.tolist()

    shutil.rmtree(cook.folder / "profiles")
    (cook.folder / "tokengeo").symlink_to(ROOT)
    smaller = {"answer": r"(\w)\w*", "max_new_tokens": 6, "cue_tokens": 2, "min_p2": 0}
    cook.follow("A rule of your own", {"tokengeo": {"questions": smaller}}, TINY_MODEL)
    flips, kept = steps()
    assert flips.min() <= 1
    assert kept == flips[flips > 1].tolist() != []
    (again,) = cook.steps("A rule of your own")
    assert "Nothing to be done" in again.printed

    smaller["max_new_tokens"] = 4
    (changed,) = cook.follow("A rule of your own", {"tokengeo": {"questions": smaller}}, TINY_MODEL)
    assert f"{SEARCH}/smol/0000" in changed.computed
    flips, fewer = steps()
    assert fewer == flips[flips > 1].tolist() != kept
    assert "A rule of your own reads" in cook.command("./run tokengeo status").printed


@pytest.mark.slow
def test_moving_a_run(cook, finished):
    there = cook.folder / "cluster/tokengeo/results/paper"
    shutil.copytree(finished.results, there, symlinks=True)
    (there / "report.html").resolve().unlink()  # so that there is something to continue
    _, status, continued = cook.follow("Moving a run")
    assert re.match(r"results/paper: \d+ jobs: \d+ done, 1 missing\n", status.printed)
    assert continued.computed == ["report_page"]
    assert_same_results(cook.folder / "results/paper", finished.results)
