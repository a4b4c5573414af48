"""A running viewer."""

import secrets
from collections.abc import Callable
from html import escape

from starlette.types import ASGIApp

from roadsight.web.server import BackgroundServer


class Viewer(BackgroundServer):
    """Listens on this machine alone, at `link`, until `stop`. A notebook shows it in its cell."""

    def __init__(self, make_app: Callable[[str], ASGIApp], port: int) -> None:
        key = secrets.token_urlsafe(24)
        super().__init__(lambda: make_app(key), host="127.0.0.1", port=port)
        self.link = f"{self.address}/view/{key}/"

    def _describe(self) -> str:
        return self.link

    def _repr_html_(self) -> str | None:
        if self._ended.is_set():
            return None
        return (
            f'<a href="{escape(self.link)}" target="_blank">Open the viewer in a tab</a>'
            f'<iframe src="{escape(self.link)}" title="roadsight" allow="autoplay; fullscreen" '
            'style="width: 100%; height: 760px; border: 0"></iframe>'
        )
