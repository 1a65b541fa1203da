"""The child process that keeps one model loaded between calls.

torch must not share a process with JAX. `multiprocessing` cannot start the child: it would run the
user's script again, or fork a process that has threads. So only its connections are used.
"""

import atexit
import os
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from tokengeo.config.private import SERVER_KEY
from tokengeo.config.runtime import Server
from tokengeo.config.schema import Model, Resources
from tokengeo.errors import UserError
from tokengeo.libraries import tune_libraries
from tokengeo.notebook.model_process import HeldModel
from tokengeo.setup.identity import ModelSource

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

SECONDS_TO_TIDY_UP = 3
# A process reads these once. They say which GPUs it sees, and where and as whom it fetches models.
SETTINGS_OF_A_PROCESS = ("CUDA_VISIBLE_DEVICES", "HF_", SERVER_KEY)
CHILD_PROGRAM = f"from {__name__} import serve; serve()"


@dataclass(frozen=True)
class _Wanted:
    """A worker is replaced when any of this changes."""

    files: ModelSource
    dtype: str
    device: str
    server: Server | None
    variables: dict[str, str] = field(repr=False)

    @classmethod
    def of(cls, model: Model) -> "_Wanted":
        # The worker does not follow its parent into another working directory.
        folder = Path(model.source).expanduser()
        source = str(folder.resolve()) if folder.is_dir() else model.source
        variables = {k: v for k, v in os.environ.items() if k.startswith(SETTINGS_OF_A_PROCESS)}
        files, server = ModelSource.of(source, model.revision), Server.of(model, Resources())
        return cls(files, model.dtype, model.device, server, variables)


class _Worker:
    """The parent's side."""

    def __init__(self, wanted: _Wanted) -> None:
        self.wanted = wanted
        self.connection, far_end = Pipe()
        variables = {"HF_HUB_DISABLE_PROGRESS_BARS": "1", **os.environ}
        variables["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
        with far_end:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", CHILD_PROGRAM, str(far_end.fileno())],
                stdin=subprocess.PIPE,  # never written to: it closes when the parent ends
                stdout=sys.__stderr__,
                pass_fds=[far_end.fileno()],
                env=variables,
                start_new_session=True,  # Ctrl-C is the parent's to handle
            )
        files = wanted.files.source, wanted.files.revision
        self.connection.send(HeldModel(*files, wanted.dtype, wanted.device, wanted.server))

    def hang_up(self) -> None:
        assert self.process.stdin is not None
        self.process.stdin.close()
        self.connection.close()

    def stop(self) -> int:
        """Wait until its memory is free, and return its exit status."""
        self.hang_up()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(SECONDS_TO_TIDY_UP)
        self.process.kill()
        return self.process.wait()


_worker: _Worker | None = None
_one_call_at_a_time = threading.RLock()


def with_model(
    model: Model,
    work: Callable[Concatenate[HeldModel, Arguments], Result],
    *arguments: Arguments.args,
    **keywords: Arguments.kwargs,
) -> Result:
    """Call `work` in the worker, which is started or replaced if it does not hold this model."""
    global _worker
    wanted = _Wanted.of(model)
    with _one_call_at_a_time:
        if _worker and (_worker.wanted != wanted or _worker.process.poll() is not None):
            unload_model()
        worker = _worker = _worker or _Worker(wanted)
        try:
            worker.connection.send((work, arguments, keywords))
            reply: Result | Exception = worker.connection.recv()
        except (EOFError, ConnectionError):
            raise UserError(
                f"The process that held {model.source} ended with status {worker.stop()}, perhaps "
                "for lack of memory. The next call starts another."
            ) from None
        except BaseException:  # after Ctrl-C, its late reply would be taken for the next call's
            unload_model()
            raise
        if isinstance(reply, RuntimeError):  # such as a GPU fault, which may leave it unusable
            unload_model()
    if isinstance(reply, Exception):
        raise reply
    return reply


def unload_model() -> None:
    """Free the model that this package keeps loaded. The next call loads it again."""
    global _worker
    with _one_call_at_a_time:
        worker, _worker = _worker, None
        if worker:
            worker.stop()


def _stop_at_exit() -> None:
    """Without the lock, which a daemon thread may hold for as long as its call takes."""
    if _worker:
        _worker.stop()


def _disown_after_fork() -> None:
    """A forked copy of the parent must neither talk to its worker nor keep it alive."""
    global _worker, _one_call_at_a_time
    if _worker:
        _worker.hang_up()
    _worker, _one_call_at_a_time = None, threading.RLock()


atexit.register(_stop_at_exit)
os.register_at_fork(after_in_child=_disown_after_fork)


def serve() -> None:
    """The child's side: answer calls until the parent hangs up."""
    tune_libraries()
    signal.signal(signal.SIGTERM, _exit_tidily)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError), Connection(int(sys.argv[1])) as connection:
        try:
            held = connection.recv()
            while True:
                work, arguments, keywords = connection.recv()
                try:
                    reply = work(held, *arguments, **keywords)
                except UserError as error:
                    reply = UserError(str(error))
                except Exception:  # as text: unpickling torch's errors would import it
                    reply = RuntimeError(traceback.format_exc())
                connection.send(reply)
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)  # it is leaving already


def _exit_tidily(number: int, frame: object) -> None:
    """Unlike the signal's default, this removes temporary files."""
    sys.exit(128 + number)


def _end_with_parent() -> None:
    """Even in the middle of a call, and even if the parent was killed."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(SECONDS_TO_TIDY_UP)
    os._exit(1)
