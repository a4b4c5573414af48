"""Listening for raters."""

import socket
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import uvicorn

from roadsight.core.errors import InputError
from roadsight.study.app import create_app
from roadsight.study.database import Database


@dataclass(frozen=True, repr=False)
class Links:
    raters: str
    owner: str

    def __repr__(self) -> str:
        return f"Raters: {self.raters}\nOwner (keep this secret): {self.owner}"


class Server:
    """A study being served from a thread, since a notebook's own event loop is in use."""

    def __init__(self, folder: Path, *, host: str, port: int, url: str | None) -> None:
        if url and not url.lower().startswith(("http://", "https://")):
            raise InputError(f"the url {url!r} must start with https:// or http://.")
        # An access log would record the secrets in every address.
        config = uvicorn.Config(
            create_app(folder),
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=60,
            timeout_graceful_shutdown=5,
        )
        listener = _listen(host, port)
        name = socket.gethostname() if host in ("0.0.0.0", "::") else host
        name = f"[{name}]" if ":" in name else name
        self.links = links(folder, url or f"http://{name}:{listener.getsockname()[1]}")
        self._uvicorn = uvicorn.Server(config)
        self._ended = threading.Event()
        threading.Thread(target=self._run, args=[listener], daemon=True).start()

    def wait(self) -> None:
        # Windows delivers Ctrl-C only between waits.
        while not self._ended.wait(0.2):
            pass

    def stop(self) -> None:
        """Answer the requests under way, then free the port."""
        self._uvicorn.should_exit = True
        self.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return "Stopped." if self._ended.is_set() else repr(self.links)

    def _run(self, listener: socket.socket) -> None:
        try:
            with listener:
                self._uvicorn.run([listener])
        finally:
            self._ended.set()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        why = str(getattr(error, "strerror", error)).split(" (while")[0]
        raise InputError(f"cannot listen on {host} port {port}: {why}.") from None
    # asyncio sets this only on sockets of its own. Without it each reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def links(folder: Path, address: str) -> Links:
    base = address.rstrip("/")
    with Database(folder) as database:
        rater_key, owner_key = database.secret("rater"), database.secret("owner")
    return Links(f"{base}/study/{rater_key}/", f"{base}/owner/{owner_key}/")
