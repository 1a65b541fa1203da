"""A loopback server that speaks as vLLM's does, and has faults on demand."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

VOCABULARY = 1000


def log_probabilities(context):
    logits = 3 * np.random.default_rng(context[-3:]).normal(size=VOCABULARY)
    return logits - np.logaddexp.reduce(logits)


class StandIn(ThreadingHTTPServer):
    """Its attributes may be changed while it runs."""

    request_queue_size = 256

    def __init__(self, decode, name):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.decode = f"http://127.0.0.1:{self.server_port}/v1", decode
        self.card = {"id": name, "root": "/weights", "owned_by": "vllm", "max_model_len": 1024}
        self.signature, self.ignored, self.most_tokens = "first", (), 10**6
        self.reported = lambda scores, allowed: scores
        # Given a request's body, it may return a status, headers and a body to answer with.
        self.interfere = lambda body: None
        self.bodies, self.headers, self.closing = [], [], threading.Event()

    def handle_error(self, request, address):
        """A client that hangs up is no news."""

    def complete(self, body):
        asked = {name: value for name, value in body.items() if name not in self.ignored}
        prompt, tokens, steps = asked["prompt"], [], []
        rng, allowed = np.random.default_rng(asked.get("seed")), asked.get("allowed_token_ids")
        while len(tokens) < min(asked["max_tokens"], self.most_tokens):
            scores = log_probabilities(prompt + tokens)
            drawn = scores + (rng.gumbel(size=VOCABULARY) if asked.get("temperature") else 0)
            if asked.get("repetition_penalty") != 1:  # its default, which is not a mild one
                drawn[drawn.argmax()] = -np.inf
            tokens.append(max(allowed, key=drawn.__getitem__) if allowed else int(drawn.argmax()))
            steps.append(_listed(self.reported(scores, allowed), tokens[-1], asked.get("logprobs")))
            if tokens[-1] in asked.get("stop_token_ids", ()):
                break
        choice = {"text": self.decode(prompt) if asked.get("echo") else "", "logprobs": None}
        if "logprobs" in asked:
            named = "token_id:{}".format if asked.get("return_tokens_as_token_ids") else str
            choice["logprobs"] = {
                "tokens": list(map(named, tokens)),
                "top_logprobs": [{named(t): score for t, score in step.items()} for step in steps],
            }
        if count := asked.get("prompt_logprobs"):
            places = range(1, len(prompt))
            found = [_listed(log_probabilities(prompt[:i]), prompt[i], count) for i in places]
            entries = [{t: {"logprob": score} for t, score in step.items()} for step in found]
            choice["prompt_logprobs"] = [None, *entries]
        return {"choices": [choice], "system_fingerprint": self.signature}


def _listed(scores, own, count):
    tokens = [own, *np.argsort(-scores)[: count or 0].tolist()]
    return {token: float(scores[token % VOCABULARY]) for token in tokens}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._answer({}, lambda _: {"data": [self.server.card | {"created": time.time_ns()}]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        self._answer(body, self.server.complete)

    def _answer(self, body, usual):
        self.server.headers.append(dict(self.headers))
        status, headers, reply = self.server.interfere(body) or (200, {}, usual(body))
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def stand_in(decode, name):
    with StandIn(decode, name) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
