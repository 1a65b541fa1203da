"""`tokengeo forks`: one question's completion, its answer curve and its forks."""

import argparse
from pathlib import Path
from typing import Any

MAX_NEW_TOKENS, MAX_STEPS = 192, 20
LEAST_TOKENS = 10_000  # that are sampled by default, since a short completion's budget is small
SAMPLING_KEYS = {
    "budget": "budget",
    "temperature": "temperature",
    "top_p": "top_p",
    "sample_top_k": "top_k",
}


def add_forks_command(commands: Any) -> None:
    """Add it to argparse's subparsers. A flag that is left out takes the config's default."""
    command = commands.add_parser(
        "forks",
        help="show where a model's answer to a question is decided",
        argument_default=argparse.SUPPRESS,
    )
    add = command.add_argument
    add("model", metavar="MODEL", help="a Hugging Face id, a local folder, or tiny:FAMILY")
    add("question", metavar="QUESTION", help="in quotes")
    add(
        "--answer",
        default="number",
        metavar="RULE",
        help="number (default), choice, math, move, a regular expression, or FILE.py:FUNCTION",
    )
    add("--truth", default=None, metavar="ANSWER", help="the right answer")
    add("--fen", default=None, help="the position, for the rule move")
    add("--completion", type=Path, metavar="FILE", help="a transcript to follow, as plain text")
    add("--base", choices=["greedy", "sampled"], help="how the model completes the question")
    add(
        "--budget",
        type=float,
        metavar="N",
        help="tokens to sample, in multiples of the completion's length; 0 shows only flips",
    )
    add("--temperature", type=float, metavar="T", help="of the samples")
    add("--top-p", type=float, metavar="P", help="sample among the likeliest tokens with this mass")
    add("--sample-top-k", type=int, metavar="K", help="sample among this many tokens")
    add("--seed", type=int, default=0, metavar="N", help="of the samples and the swaps")
    add(
        "--max-new-tokens",
        type=int,
        metavar="N",
        help=f"length limit of a completion (default {MAX_NEW_TOKENS}, or twice a transcript's)",
    )
    add("--min-p2", type=float, metavar="P", help="least probability of a token that is tried")
    add("--steps", choices=["all", "sentences"], help="sentences: a step for each, not each token")
    add(
        "--max-steps",
        type=int,
        metavar="N",
        help=f"cap on the steps that are swapped greedily (default {MAX_STEPS})",
    )
    add("--top-k", type=int, metavar="K", help="swap tokens down to this rank (2: the runner-up)")
    add("--dtype", default="float32", help="float32 (default), bfloat16 or float16")
    add("--url", default=None, help="of a running server that has MODEL; no weights are loaded")
    add("--served-name", default=None, metavar="NAME", help="the server's name for MODEL")
    command.set_defaults(carry_out=_forks)


def _forks(arguments: argparse.Namespace) -> None:
    from tokengeo.cli.fork_listing import list_forks
    from tokengeo.config.loading import read_text
    from tokengeo.notebook.arguments import config_of
    from tokengeo.notebook.curves import for_completion
    from tokengeo.notebook.forking import find_forks

    given = vars(arguments)
    names = ("base", "max_new_tokens", "min_p2", "max_steps", "top_k", "steps")
    settings = {
        "max_new_tokens": MAX_NEW_TOKENS,
        "max_steps": MAX_STEPS,
        "noise_floor_share": 0,
        **{name: given[name] for name in names if name in given},
        "sampling": {key: given[flag] for flag, key in SAMPLING_KEYS.items() if flag in given},
    }
    model = {"dtype": arguments.dtype, "url": arguments.url, "served_name": arguments.served_name}
    config = config_of(arguments.model, model, questions=settings, seed=arguments.seed)
    completion = None
    if "completion" in given:
        transcript = read_text(arguments.completion)
        config, completion = for_completion(config, transcript, "max_new_tokens" not in given)
    asked = arguments.question, arguments.answer, arguments.truth, arguments.fen
    least_tokens = 0 if "budget" in given else LEAST_TOKENS
    found = find_forks(config, *asked, completion=completion, least_tokens=least_tokens)
    print(list_forks(found, config.questions))
