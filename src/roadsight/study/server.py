"""Listening for raters."""

import socket
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import uvicorn

from roadsight.errors import InputError
from roadsight.study.app import create_app
from roadsight.study.database import Database


@dataclass(frozen=True)
class Links:
    raters: str
    owner: str


def links(folder: Path, address: str) -> Links:
    base = address.rstrip("/")
    with Database(folder) as database:
        rater_key, owner_key = database.secret("rater"), database.secret("owner")
    return Links(f"{base}/study/{rater_key}/", f"{base}/owner/{owner_key}/")


def serve(
    folder: Path, *, host: str, port: int, url: str | None, ready: Callable[[Links], None]
) -> None:
    """Serve until interrupted. `ready` gets the links once the port accepts connections."""
    app = create_app(folder)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        why = str(error.strerror).split(" (while")[0]
        raise InputError(f"cannot listen on {host} port {port}: {why}.") from None
    # asyncio sets this only on sockets of its own. Without it each reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with listener:
        name = socket.gethostname() if host in ("0.0.0.0", "::") else host
        name = f"[{name}]" if ":" in name else name
        ready(links(folder, url or f"http://{name}:{listener.getsockname()[1]}"))
        # An access log would record the secrets in every address.
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            server_header=False,
            timeout_keep_alive=60,
            timeout_graceful_shutdown=5,
        )
        uvicorn.Server(config).run([listener])
