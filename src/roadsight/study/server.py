"""Listening for raters."""

from dataclasses import dataclass
from pathlib import Path

from roadsight.core.errors import InputError
from roadsight.study.app import create_app
from roadsight.study.database import Database
from roadsight.web.server import BackgroundServer


@dataclass(frozen=True, repr=False)
class Links:
    raters: str
    owner: str

    def __repr__(self) -> str:
        return f"Raters: {self.raters}\nOwner (keep this secret): {self.owner}"


class Server(BackgroundServer):
    """A study being served."""

    def __init__(self, folder: Path, *, host: str, port: int, url: str | None) -> None:
        if url and not url.lower().startswith(("http://", "https://")):
            raise InputError(f"the url {url!r} must start with https:// or http://.")
        super().__init__(lambda: create_app(folder), host=host, port=port)
        self.links = links(folder, url or self.address)

    def _describe(self) -> str:
        return repr(self.links)


def links(folder: Path, address: str) -> Links:
    base = address.rstrip("/")
    with Database(folder) as database:
        rater_key, owner_key = database.secret("rater"), database.secret("owner")
    return Links(f"{base}/study/{rater_key}/", f"{base}/owner/{owner_key}/")
