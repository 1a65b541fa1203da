"""Requests to an OpenAI-compatible server: many at once, with retries, and errors of one line."""

import asyncio
import os
import threading
from collections.abc import Coroutine, Iterator, Mapping
from concurrent import futures
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import openai

from tokengeo.config.private import SERVER_KEY
from tokengeo.config.runtime import Server
from tokengeo.errors import UserError

# The client's pauses between them add up to about 35 seconds, or to 1.5 for a first contact.
RETRIES, RETRIES_AT_FIRST_CONTACT = 8, 2
CONNECTING_SECONDS = 10
LONGEST_QUOTE = 300  # characters of a server's own message
_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length"}


class Client:
    """Its requests are coroutines, since a thread that waits for a reply cannot be stopped."""

    def __init__(self, server: Server, retries: int) -> None:
        self.server, self._key = server, os.environ.get(SERVER_KEY, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise UserError(f"{SERVER_KEY} holds a character that no key has.")
        address = urlsplit(server.url)
        self._api = openai.AsyncOpenAI(
            base_url=server.url if address.path.strip("/") else f"{server.url.rstrip('/')}/v1",
            api_key="set by _own_headers",
            max_retries=retries,
            timeout=openai.Timeout(server.timeout, connect=CONNECTING_SECONDS),
            http_client=openai.DefaultAsyncHttpxClient(
                follow_redirects=False,
                # A proxy could read plain HTTP, and a site's proxy seldom reaches its own nodes.
                trust_env=address.scheme == "https",
                event_hooks={"request": [self._own_headers]},
            ),
        )
        self._tasks: dict[futures.Future[Any], str] = {}
        self._places = asyncio.Semaphore(server.requests)
        self._answered = 0
        self._loop = asyncio.new_event_loop()  # in a thread, since the caller's may run one already
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    async def _own_headers(self, request: Any) -> None:
        """The library adds whatever OPENAI_* variables hold, which is meant for another host."""
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        request.headers["User-Agent"] = "tokengeo"
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"

    async def models(self) -> Any:
        """The server's list of its models."""
        return await self._api.get("/models", cast_to=object)

    async def complete(self, body: Mapping[str, Any]) -> Any:
        """The reply as plain JSON, since the library's types are slow to build."""
        async with self._places:
            while True:
                answered = self._answered
                try:
                    reply = await self._api.post("/completions", cast_to=object, body=body)
                except openai.RateLimitError:
                    if self._answered == answered:  # or else the server only wants fewer at once
                        raise
                else:
                    self._answered += 1
                    return reply

    def first_ended(self, more: Mapping[str, Coroutine[Any, Any, Any]]) -> dict[str, Any]:
        """Start these too, and return the results of all that have ended, once there is one."""
        for name, work in more.items():
            self._tasks[asyncio.run_coroutine_threadsafe(work, self._loop)] = name
        while True:
            answered = self._answered
            if ended := futures.wait(
                self._tasks, self.server.timeout, futures.FIRST_COMPLETED
            ).done:
                break
            if self._answered == answered:
                raise self.error(self._silence())
        try:
            return {self._tasks.pop(task): task.result() for task in ended}
        except openai.APIError as error:
            raise self.error(self._explain(error)) from None

    def run(self, work: Coroutine[Any, Any, Any]) -> Any:
        """Its result. Nothing else may be under way."""
        return self.first_ended({"": work})[""]

    def error(self, what: str) -> UserError:
        """One plain line, though `what` may quote the server."""
        shown = "".join(filter(str.isprintable, " ".join(self._without_key(what).split())))
        return UserError(f"The server at {self.server.url} {shown}")

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "…") if self._key else text

    def _silence(self) -> str:
        return (
            f"has completed no request for {self.server.timeout:g} seconds. If it is only slow, "
            "raise resources.server_timeout or lower resources.server_requests."
        )

    def _explain(self, error: openai.APIError) -> str:
        if not isinstance(error, openai.APIStatusError):
            cause = error.__cause__ or error
            if type(cause).__name__ == "ReadTimeout":
                return self._silence()
            reason = str(cause) or type(cause).__name__
            return f"does not answer ({reason}). Start it, or correct `url`, and run again."
        status, body = error.status_code, error.body
        if error.response.is_redirect:
            return (
                f"redirects ({status}), which is never followed. Give the final address as `url`."
            )
        if status in (401, 403):
            remedy = f"refuses the key in {SERVER_KEY}" if self._key else f"needs {SERVER_KEY} set"
            return f"{remedy} ({status})."
        if status == 429:
            return (
                "keeps answering 429, too many requests. Run again later, or lower "
                "resources.server_requests."
            )
        said = str(body.get("message", body) if isinstance(body, Mapping) else body or "")
        quote = self._without_key(said)[:LONGEST_QUOTE]
        return f"answers {status} at {error.request.url.path}: {quote}"

    def close(self) -> None:
        """Hang up on what is under way, so that the server stops working on it."""

        async def hang_up() -> None:
            # A task may take a cancellation for its own time limit, and try again.
            while others := asyncio.all_tasks() - {asyncio.current_task()}:
                for task in others:
                    task.cancel()
                await asyncio.wait(others, timeout=1)
            await self._api.close()

        asyncio.run_coroutine_threadsafe(hang_up(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


@contextmanager
def connect(server: Server, *, first_contact: bool = False) -> Iterator[Client]:
    """A first contact gives up soon, since the address may be mistyped."""
    client = Client(server, RETRIES_AT_FIRST_CONTACT if first_contact else RETRIES)
    try:
        yield client
    finally:
        client.close()
