"""The secret in a link, and the limits and headers that apply to every request."""

import secrets
import time
from collections import OrderedDict
from collections.abc import Collection, Hashable, Mapping
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, params
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 4096
LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
_MOST_KEYS = 20_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src 'self' blob: data:; media-src 'self' blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    # The address holds the secret.
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class RateLimit:
    """A token bucket for each key. Use it from one thread."""

    def __init__(self, per_second: float, burst: int) -> None:
        self.per_second, self.burst = per_second, burst
        self._buckets: OrderedDict[Hashable, tuple[float, float]] = OrderedDict()

    def allows(self, key: Hashable) -> bool:
        now = time.monotonic()
        tokens, then = self._buckets.pop(key, (self.burst, now))
        tokens = min(self.burst, tokens + (now - then) * self.per_second)
        self._buckets[key] = tokens - (tokens >= 1), now
        if len(self._buckets) > _MOST_KEYS:
            self._buckets.popitem(last=False)
        return tokens >= 1


def too_many_requests() -> JSONResponse:
    return JSONResponse({"detail": "Too many requests."}, 429, {"Retry-After": "1"})


def client_address(scope: Scope) -> str:
    return str((scope.get("client") or ("",))[0])


def needs_key(secret: str) -> params.Depends:
    """A dependency for routes whose path holds `{key}`. Any other key finds nothing."""

    async def check(key: str) -> None:
        if not secrets.compare_digest(key.encode(), secret.encode()):
            raise HTTPException(404)

    return Depends(check)


class Guard:
    """Middleware. `headers` replace the defaults of the same name.

    With `hosts`, a request must name one of them. That stops a website which points its own name
    at this computer from reading a server that is meant for this computer alone.
    """

    def __init__(
        self,
        app: ASGIApp,
        hosts: Collection[str] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        self._app, self._hosts, self._headers = app, hosts, {**_HEADERS, **(headers or {})}
        # A whole laboratory can share one address.
        self._requests = RateLimit(per_second=1000, burst=3000)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in self._headers.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        if self._hosts is not None and _host_name(headers) not in self._hosts:
            return JSONResponse({"detail": "This server does not answer to that name."}, 421)
        if not self._requests.allows(client_address(scope)):
            return too_many_requests()
        if "transfer-encoding" in headers:
            return JSONResponse({"detail": "The request must state its length."}, 411)
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return JSONResponse({"detail": f"A request may hold {MAX_BODY_BYTES} bytes."}, 413)
        return None


def _host_name(headers: Headers) -> str | None:
    try:
        return urlsplit("//" + headers.get("host", "")).hostname
    except ValueError:
        return None
