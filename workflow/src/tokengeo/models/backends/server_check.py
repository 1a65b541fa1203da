"""Try a server on a few tokens. One that lacks an option may well ignore it in silence."""

import math
from collections.abc import Mapping
from typing import Any

from tokengeo.config.runtime import Server
from tokengeo.errors import UserError
from tokengeo.models.backends.server_client import connect
from tokengeo.models.backends.server_model import ServedModel
from tokengeo.models.backends.vllm_queue import Request
from tokengeo.models.finite import NOT_FINITE
from tokengeo.models.text import Tokenizer

LISTED = 20  # log-probabilities for each step, as a curve asks
REPETITIVE_PROMPT = [10, 11, 12] * 6  # on which a penalty shows
TOKENS_COMPARED = 64


def check_server(server: Server, tokenizer: Tokenizer, context: int = 0) -> Mapping[str, Any]:
    """Refuse a server that cannot stand in for the model, or return what it says of it."""
    with connect(server, first_contact=True) as client:
        model = ServedModel(client)
        check_requests(model, context)
        _check_tokenizer(model, tokenizer)
        return model.identity


def check_requests(model: ServedModel, context: int) -> None:
    """Make one request of each kind. `context` is the longest sequence that will follow."""
    run, prompt = model.client.run, REPETITIVE_PROMPT
    greedy = run(model.generate(prompt, {"max_tokens": 6, "logprobs": LISTED}))
    first = dict(greedy.log_probabilities[0])
    if any(map(math.isnan, first.values())):
        raise UserError(NOT_FINITE)
    if len(first) < LISTED:
        raise model.unfit(f"lists {len(first)} log-probabilities where {LISTED} are asked for")

    # Were the constraint applied first, this unlikely token would be reported as certain.
    unlikely = min(first, key=first.__getitem__)
    only = {"allowed_token_ids": [unlikely], "stop_token_ids": [unlikely]}
    forced = run(model.generate(prompt, {"max_tokens": 2, "logprobs": 0, **only}))
    are_logits = max(first.values()) > 0.01 or not 1e-5 < sum(map(math.exp, first.values())) < 1.02
    if are_logits or dict(forced.log_probabilities[0])[unlikely] > -1:
        raise model.unfit(
            "gives other scores than the model's own log-probabilities. Start vLLM with "
            "`--logprobs-mode raw_logprobs`"
        )

    run(model.answer(Request(prompt, {"max_tokens": 1, "prompt_logprobs": LISTED}, scored_from=1)))
    if context > (length := model.identity["max_model_len"] or context):
        raise model.client.error(
            f"takes {length} tokens, and the longest prompt with its completion needs {context}. "
            "Raise its `--max-model-len`, or lower max_new_tokens."
        )


def _check_tokenizer(model: ServedModel, tokenizer: Tokenizer) -> None:
    """Only ids are sent, so what must agree is the text that each stands for."""
    raw = tokenizer.raw
    # No added token but the end of text: one that stands for an image may upset a server.
    plain = sorted(set(raw.get_vocab().values()) - set(raw.added_tokens_decoder))
    spread = plain[:: -max(1, len(plain) // TOKENS_COMPARED)]
    tokens = [token for token in spread if "\N{REPLACEMENT CHARACTER}" not in raw.decode([token])]
    tokens += [] if raw.eos_token_id is None else [raw.eos_token_id]
    try:
        reply = model.client.run(model.complete(tokens, {"max_tokens": 0, "echo": True}))
    except UserError as error:  # as for an id beyond its vocabulary
        raise UserError(f"The tokenizers could not be compared. {error}") from None
    with model.reading("text of a prompt (`echo`)"):
        theirs = _without_spaces(reply["choices"][0]["text"])
    ours = [_without_spaces(raw.decode(tokens, skip_special_tokens=skip)) for skip in (False, True)]
    if theirs not in ours:
        raise model.client.error(
            "has another tokenizer than the model's `source`: the same ids are other text there. "
            "Give as `source` the model that it serves."
        )


def _without_spaces(text: str) -> str:
    """Releases of transformers differ in how they tidy them."""
    return "".join(text.split())
