"""Local copies of the GPS logs that are on S3, laid out as they are there."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from roadsight.core.errors import InputError
from roadsight.core.file_systems import S3, bucket_of, is_remote
from roadsight.core.parallel import ordered_map
from roadsight.core.storage import PathLike
from roadsight.core.text_files import MAX_BYTES
from roadsight.gps import card_log
from roadsight.gps.files import ONLY_FOR_GPS, SUFFIXES
from roadsight.gps.pairing import CARD_DEPTH

_DOWNLOADS_AT_ONCE = 16


class RemoteLogs:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch

    def path_of(self, location: PathLike) -> Path:
        """Where a URL's copy is, or would be. A local path stays as it is."""
        if not is_remote(location):
            return Path(location)
        parts = str(location).removeprefix(S3).split("/")
        return self._scratch.joinpath(*(part.replace("..", "__") for part in parts))

    def with_urls(self, message: object) -> str:
        return str(message).replace(str(self._scratch / "_")[:-1], S3)

    def fetch(self, given: Sequence[str], videos: Sequence[str], roots: Sequence[str]) -> None:
        """Copy the logs that the user named, and those that may belong to the videos."""
        sizes: dict[str, int] = {}
        for url in given:
            stamps = bucket_of(url).stamps(url)
            if not stamps:
                raise InputError(f"{url}: there is no such GPS file or folder.")
            self.path_of(url).parent.mkdir(parents=True, exist_ok=True)
            if url not in stamps:
                self.path_of(url).mkdir(exist_ok=True)
            for one, (size, _) in stamps.items():
                if one == url or (_folder(one) == url and _suffix(one) in SUFFIXES):
                    sizes[one] = size
        stems = {name for one in map(PurePosixPath, videos) for name in (one.stem, one.name)}
        for url, size in _near(videos, roots):
            name = PurePosixPath(url)
            is_named = name.stem in stems or name.match(card_log.PATTERN)
            if _suffix(url) in (SUFFIXES if is_named else ONLY_FOR_GPS):
                sizes[url] = size
        wanted = [url for url, size in sizes.items() if size <= MAX_BYTES]
        list(ordered_map(self._download, wanted, _DOWNLOADS_AT_ONCE))

    def _download(self, url: str) -> None:
        with suppress(OSError):  # its video is then without GPS
            self.path_of(url).parent.mkdir(parents=True, exist_ok=True)
            bucket_of(url).download(url, self.path_of(url))


def _near(videos: Sequence[str], roots: Sequence[str]) -> Iterator[tuple[str, int]]:
    """All that is below a folder that was named, what is beside a video, and a card's log above."""
    for root in roots:
        yield from ((url, size) for url, (size, _) in bucket_of(root).stamps(root).items())
    beside = folders = set(map(_folder, videos))
    for _ in range(CARD_DEPTH):
        folders = folders | {_folder(one) for one in folders if "/" in one.removeprefix(S3)}
    for folder in (
        one for one in folders if not f"{one}/".startswith(tuple(f"{r}/" for r in roots))
    ):
        with suppress(OSError):  # the keys may allow no listing here
            for url, (size, _) in bucket_of(folder).stamps(folder, recursive=False).items():
                if folder in beside or PurePosixPath(url).match(card_log.PATTERN):
                    yield url, size


def _folder(url: str) -> str:
    return url.rpartition("/")[0]


def _suffix(url: str) -> str:
    return PurePosixPath(url).suffix.lower()
