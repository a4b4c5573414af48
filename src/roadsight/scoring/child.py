"""Running a worker in a second process, so that a decoder that crashes costs only its own file."""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from roadsight.core.errors import RoadsightError, RoadsightWarning, warn
from roadsight.load.model import LoadModel
from roadsight.outputs.folder import Folder
from roadsight.scoring.worker import Task, Worker

# Ctrl-C is the parent's to handle. It then closes the pipe, which ends the child.
_START = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "from roadsight.scoring.child import serve; serve()"
)
_STOP_TIMEOUT_S = 10.0


class _Crashed(Exception):
    pass


@contextmanager
def guarded(worker: Worker, device: str) -> Iterator[Guard]:
    with tempfile.TemporaryDirectory(prefix="roadsight-") as scratch:
        worker.model.save(Path(scratch, "model"))
        with closing(Guard(worker, Path(scratch), device)) as guard:
            yield guard


class Guard:
    """Tasks share one child. When it dies, each that was running is tried in a child of its own."""

    def __init__(self, worker: Worker, scratch: Path, device: str) -> None:
        self._worker, self._setup = worker, (scratch, worker.store, device)
        self._starting, self._one_at_a_time = threading.Lock(), threading.Lock()
        self._children = ExitStack()
        self._shared: _Child | None = None

    def run(self, task: Task) -> Any:
        with suppress(_Crashed):
            with self._starting:
                if self._shared is None or self._shared.has_ended:
                    self._shared = self._start()
                shared = self._shared
            return shared.run(task)
        with self._one_at_a_time, suppress(_Crashed):
            with self._starting:
                alone = self._start()
            with closing(alone):
                return alone.run(task)
        return self._worker.given_up(task, "reading it crashed the decoder, so it was given up.")

    def close(self) -> None:
        self._worker.stopping.set()
        with self._starting:
            self._children.close()

    def _start(self) -> _Child:
        if self._worker.stopping.is_set():
            raise CancelledError
        return self._children.enter_context(closing(_Child(*self._setup)))


class _Child:
    def __init__(self, scratch: Path, store: Folder | None, device: str) -> None:
        settings = {
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
            "TMPDIR": str(scratch),
        }
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | settings,
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._waiting: dict[int, Future[Any]] = {}
        self._numbers, self._sending, self._changing = count(), threading.Lock(), threading.Lock()
        self.has_ended = False
        self._end: Exception = RoadsightError(f"{sys.executable}: a process could not be started.")
        """What its ending means. The child's first message replaces this."""
        self._send((scratch / "model", store, device))
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def run(self, task: Task) -> Any:
        reply: Future[Any] = Future()
        with self._changing:
            if self.has_ended:
                raise self._end
            number = next(self._numbers)
            self._waiting[number] = reply
        self._send((number, task))
        result, notices = reply.result()
        for notice in notices:
            warn(notice)
        if isinstance(result, Exception):
            raise result
        return result

    def close(self) -> None:
        with suppress(OSError):
            self._requests.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_STOP_TIMEOUT_S)
        self._process.kill()
        self._process.wait()
        self._listener.join()
        self._replies.close()

    def _send(self, message: object) -> None:
        with self._sending, suppress(OSError, ValueError):  # the listener notices that it died
            self._requests.write(pickle.dumps(message))
            self._requests.flush()

    def _listen(self) -> None:
        with suppress(EOFError, pickle.UnpicklingError):
            self._end = pickle.load(self._replies)
            while True:
                number, reply = pickle.load(self._replies)
                self._waiting.pop(number).set_result(reply)
        with self._changing:
            self.has_ended = True
            for waiting in self._waiting.values():
                waiting.set_exception(self._end)


def serve() -> None:
    """Answer each task from standard input on a thread of its own, until the input closes."""
    # Whatever a library prints must not get among the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sending, own = threading.Lock(), threading.local()
    model, store, device = pickle.load(sys.stdin.buffer)

    def send(message: object) -> None:
        with sending, suppress(BrokenPipeError):
            replies.write(pickle.dumps(message))
            replies.flush()

    def answer(number: int, task: Task) -> None:
        own.notices = []
        try:
            result = worker.run(task)
        except Exception as error:
            result = error
        send((number, (result, own.notices)))

    def keep(message: object, kind: type[Warning], *_: object, **__: object) -> None:
        if issubclass(kind, RoadsightWarning):
            getattr(own, "notices", []).append(str(message))

    warnings.showwarning = keep  # type: ignore[assignment]
    try:
        worker = Worker(LoadModel.load(model, device=device), store)
    except RoadsightError as error:
        return send(error)
    send(_Crashed())
    threads: list[threading.Thread] = []
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            thread = threading.Thread(target=answer, args=pickle.load(sys.stdin.buffer))
            thread.start()
            threads = [*filter(threading.Thread.is_alive, threads), thread]
    worker.stopping.set()
    for thread in threads:
        thread.join()
    os._exit(0)  # the parent removes the scratch folder, and unloading takes a while
