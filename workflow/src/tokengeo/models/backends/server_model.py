"""One model of a running server, which answers the `Request`s that a vLLM engine would."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tokengeo.errors import UserError
from tokengeo.models.backends.protocol import Limits
from tokengeo.models.backends.server_client import Client
from tokengeo.models.backends.vllm_backend import SEEDS
from tokengeo.models.backends.vllm_queue import Request, Result

# A server fills in what a request leaves out, from its flags or the model's generation config.
NEUTRAL = {
    "temperature": 0,
    "top_p": 1,
    "top_k": 0,
    "min_p": 0,
    "repetition_penalty": 1,
    "presence_penalty": 0,
    "frequency_penalty": 0,
    "watermarking": False,
    "stop": [],
    "ignore_eos": True,  # leaves stopping to `stop_token_ids`
    "return_tokens_as_token_ids": True,
}
# Of a model's entry in the server's list. Its date and its permissions differ at every call.
LASTING_FIELDS = ("id", "root", "parent", "owned_by", "max_model_len")
# So that a long completion is not taken for a stall, and a retry repeats little.
TOKENS_PER_REQUEST = 1024
SEED_STRIDE = 0x9E3779B97F4A7C15  # SplitMix64's
TIE = 1e-3  # between log-probabilities
ID_PREFIX = "token_id:"

Step = list[tuple[int, float]]


class ServedModel:
    """`identity` is what the server says of it. Any change in that is an error."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.identity: Mapping[str, Any] = client.run(self._identify())
        self._require(client.server.identity or {}, self.identity)

    def require_unchanged(self) -> None:
        """Ask again, since a reply to a request says less than the list of models."""
        self._require(self.identity, self.client.run(self._identify()))

    def exchange(self, requests: Mapping[str, Request]) -> dict[str, Result]:
        """Add these to the requests under way, and wait until at least one of all has ended."""
        return self.client.first_ended({name: self.answer(each) for name, each in requests.items()})

    async def answer(self, request: Request) -> Result:
        """It takes several replies if it is long, or if the server has a limit of its own."""
        options = request.options
        if request.scored_from is not None:
            return await self._scores(request.prompt, options, request.scored_from)
        limits = Limits(options["max_tokens"], frozenset(options.get("stop_token_ids", ())))
        tokens, steps, cached = list[int](), list[Step](), 0
        while not limits.finish(tokens):
            left = limits.max_new_tokens - len(tokens)
            part = options | {"max_tokens": min(left, TOKENS_PER_REQUEST)}
            if "seed" in options:  # the same seed would repeat the same random numbers
                part["seed"] = (options["seed"] + len(tokens) * SEED_STRIDE) % SEEDS
            more = await self.generate(request.prompt + tokens, part)
            cached = cached if tokens else more.cached
            tokens += more.tokens
            steps += more.log_probabilities
        return Result(tokens, steps, cached)

    async def generate(self, prompt: list[int], options: Mapping[str, Any]) -> Result:
        """One reply, provided that the server has followed the options."""
        reply = await self.complete(prompt, options)
        with self.reading("log-probabilities by token id (`return_tokens_as_token_ids`)"):
            listed = reply["choices"][0]["logprobs"]
            tokens = list(map(_token_id, listed["tokens"]))
            steps = [
                [(_token_id(name), _score(score)) for name, score in step.items()]
                for step in listed["top_logprobs"]
            ]
            chosen = [dict(step)[token] for token, step in zip(tokens, steps, strict=True)]
            details = (reply.get("usage") or {}).get("prompt_tokens_details") or {}
        if not 0 < len(tokens) <= options["max_tokens"]:
            raise self.unfit(f"gave {len(tokens)} tokens for `max_tokens` {options['max_tokens']}")
        if not set(options.get("stop_token_ids", ())).isdisjoint(tokens[:-1]):
            raise self.unfit("ignores `stop_token_ids`")
        if allowed := options.get("allowed_token_ids"):
            if not set(tokens).issubset(allowed):
                raise self.unfit("ignores `allowed_token_ids`, by which answers are forced")
        elif not options.get("temperature") and any(
            score > own + TIE for own, step in zip(chosen, steps, strict=True) for _, score in step
        ):
            raise self.unfit("passes over the likeliest token, as if it had a penalty of its own")
        return Result(tokens, steps, details.get("cached_tokens") or 0)

    async def _scores(self, prompt: list[int], options: Mapping[str, Any], start: int) -> Result:
        reply = await self.complete(prompt, options)
        with self.reading("log-probabilities of a prompt (`prompt_logprobs`)"):
            listed = reply["choices"][0]["prompt_logprobs"]
            steps = [
                [(int(name), _score(entry["logprob"])) for name, entry in step.items()]
                for step in listed[start:]
            ]
            if any(own not in dict(step) for own, step in zip(prompt[start:], steps, strict=True)):
                raise LookupError
        return Result([], steps, 0)

    async def complete(self, prompt: list[int], options: Mapping[str, Any]) -> Any:
        """The server's reply, provided that it comes from the same model."""
        body = {"model": self.identity["id"], "prompt": prompt, **NEUTRAL, **options}
        reply = await self.client.complete(body)
        with self.reading("completions"):
            signed = {"system_fingerprint": reply.get("system_fingerprint")}
        self._require(self.identity, {**self.identity, **signed})
        return reply

    @contextmanager
    def reading(self, what: str) -> Iterator[None]:
        """Refuse the server if the block does not find what it looks for in a reply."""
        try:
            yield
        except UserError:
            raise
        except (AttributeError, LookupError, TypeError, ValueError):
            raise self.unfit(f"gives no {what}") from None

    def unfit(self, why: str) -> UserError:
        """The error for a server that cannot give what the search needs."""
        maker = self.identity["owned_by"] or "of an unknown kind"
        return self.client.error(f"({maker}) cannot be used: it {why}. See docs/server.md.")

    async def _identify(self) -> dict[str, Any]:
        listed = await self.client.models()
        try:
            cards = [
                {field: card.get(field) for field in LASTING_FIELDS} for card in listed["data"]
            ]
        except (AttributeError, LookupError, TypeError):
            raise self.client.error("gives no list of models. Check `url`.") from None
        if any(card["owned_by"] == "llamacpp" for card in cards):
            raise self.client.error(
                "is llama.cpp's, which can neither score a given text nor keep a forced answer to "
                "given tokens. Serve the model with vLLM."
            )
        card = self._own_card(cards)
        # vLLM signs its replies with its version and a hash of its dtype, quantisation and so on.
        reply = await self.client.complete({"model": card["id"], "prompt": [0], "max_tokens": 1})
        signature = reply.get("system_fingerprint") if isinstance(reply, Mapping) else None
        return card | {"system_fingerprint": signature}

    def _own_card(self, cards: list[dict[str, Any]]) -> dict[str, Any]:
        """Even a server's only model must match, since its siblings have the same tokenizer."""
        name = self.client.server.name
        names = (name.rstrip("/"), str(Path(name).expanduser().resolve()))
        for field in ("id", "root"):
            for card in cards:
                if str(card[field]).rstrip("/") in names:
                    return card
        served = ", ".join(str(card["id"]) for card in cards[:10]) or "none"
        raise self.client.error(
            f"has no model {name}. It serves: {served}. If one of those is this model, give that "
            "name as `served_name`."
        )

    def _require(self, before: Mapping[str, Any], now: Mapping[str, Any]) -> None:
        for field, value in before.items():
            if now.get(field) != value:
                raise self.client.error(
                    f"has changed: its {field} was {value} and is {now.get(field)}. Start it as "
                    "it was, or generate anew: for a run, add `--forcerun ask_server`."
                )


def _token_id(name: str) -> int:
    if not name.startswith(ID_PREFIX):
        raise ValueError(name)
    return int(name.removeprefix(ID_PREFIX))


def _score(value: float | None) -> float:
    return math.nan if value is None else float(value)  # JSON has no NaN
