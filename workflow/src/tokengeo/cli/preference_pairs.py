"""Forks between the right answer and a wrong one, as pairs for preference training."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from tokengeo.notebook.runs import Run

Row = dict[Any, Any]
FORKS = "questions/forks"


def preference_pairs(run: Run, model: str) -> list[Row]:
    """A right sample of the side that favours the truth, and a wrong one of the other side."""
    questions = run.table("questions").set_index("question")
    bases = run.table("questions/completions/greedy", model).set_index("question")["text"]
    samples = run.table("questions/fork_samples", model).fillna({"token": -1})
    of_fork = samples.dropna(subset="right").groupby(["question", "step", "token"])
    system_prompt = run.config["models"][model]["system_prompt"]
    pairs = []
    for fork in run.table(FORKS, model).fillna({"token": -1}).to_dict("records"):
        if (key := (fork["question"], fork["step"], fork["token"])) not in of_fork.groups:
            continue
        question = questions.loc[fork["question"]]
        shared = question.get("prefill", "") + bases[fork["question"]][: fork["character"]]
        for chosen, rejected, right, wrong in _sides(fork, of_fork.get_group(key)):
            texts = _texts(question, system_prompt, shared + chosen, shared + rejected)
            chances = {"chosen_right": right, "rejected_right": wrong}
            about = {name: fork[name] for name in ("question", "step", "size")}
            pairs.append(texts | about | chances | {"shared_characters": len(shared)})
    return pairs


def _sides(fork: Row, samples: pd.DataFrame) -> Iterator[tuple[str, str, float, float]]:
    """Those that end by themselves come first, since a pair should not teach breaking off."""
    samples = samples.sort_values("finish", key=lambda ends: ends != "stop", kind="stable")
    is_right = samples["right"].astype(bool)
    for side, own, other in (("taken", "", "other_"), ("other", "other_", "")):
        favoured = (samples["side"] == side) & (samples["answer"] == fork[f"{own}answer"])
        chosen = samples.loc[favoured & is_right, "text"]
        rejected = samples.loc[(samples["side"] != side) & ~is_right, "text"]
        right, wrong = fork[f"{own}right"], fork[f"{other}right"]
        if len(chosen) and len(rejected) and right > wrong:
            yield chosen.iloc[0], rejected.iloc[0], right, wrong


def _texts(question: Any, system_prompt: str | None, chosen: str, rejected: str) -> Row:
    """As plain text, or as chat turns if the model was told more than the question."""
    if system_prompt is None and "turns" not in question:
        return {"prompt": question["prompt"], "chosen": chosen, "rejected": rejected}
    system = [] if system_prompt is None else [{"role": "system", "content": system_prompt}]
    return {
        "prompt": [
            *system,
            *question.get("turns", ()),
            {"role": "user", "content": question["prompt"]},
        ],
        "chosen": [{"role": "assistant", "content": chosen}],
        "rejected": [{"role": "assistant", "content": rejected}],
    }


def write_pairs(path: Path, pairs: list[Row]) -> None:
    """As JSON Lines."""
    path.write_text("".join(f"{json.dumps(pair)}\n" for pair in pairs), "ascii")
