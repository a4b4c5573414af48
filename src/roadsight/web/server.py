"""Starting and stopping a web server, from a script or a notebook."""

import socket
import threading
from collections.abc import Callable
from typing import Self

import uvicorn
from starlette.types import ASGIApp

from roadsight.core.errors import InputError


class BackgroundServer:
    """Serves from a thread, since a notebook's own event loop is in use.

    `make_app` is called once the port is open, so a busy port leaves nothing to clean up.
    """

    def __init__(self, make_app: Callable[[], ASGIApp], *, host: str, port: int) -> None:
        listener = _listen(host, port)
        try:
            # An access log would record the secrets in every address.
            config = uvicorn.Config(
                make_app(),
                log_config=None,
                access_log=False,
                server_header=False,
                timeout_keep_alive=60,
                timeout_graceful_shutdown=5,
            )
        except BaseException:
            listener.close()
            raise
        name = socket.gethostname() if host in ("0.0.0.0", "::") else host
        name = f"[{name}]" if ":" in name else name
        self.address = f"http://{name}:{listener.getsockname()[1]}"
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
        return "Stopped." if self._ended.is_set() else self._describe()

    def _describe(self) -> str:
        """What a notebook shows of a running server."""
        return self.address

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
