"""One interface to files on disk and at s3:// URLs. Each file appears whole or not at all."""

import os
import shutil
from functools import cache
from pathlib import Path
from typing import Any

from roadsight.core.errors import InputError
from roadsight.core.storage import PathLike, write_bytes

S3 = "s3://"
Stamps = dict[str, tuple[int, ...]]
"""By location, a file's size and then whatever else changes when the file does."""


class Disk:
    def read(self, location: str) -> bytes:
        return Path(location).read_bytes()

    def write(self, location: str, data: bytes) -> None:
        write_bytes(location, data)

    def remove(self, location: str) -> None:
        Path(location).unlink()

    def stamps(self, location: str) -> Stamps:
        try:
            facts = Path(location).stat()
        except OSError:  # opening it will say why
            return {location: (0,)}
        return {location: (facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)}


class Bucket:
    def __init__(self, name: str, endpoint: str | None) -> None:
        from pyarrow.fs import S3FileSystem, resolve_s3_region

        if "@" in name or ":" in name:
            raise InputError("an s3:// URL may hold no keys; set AWS_ACCESS_KEY_ID and its secret.")
        place = {"endpoint_override": endpoint} if endpoint else {"region": resolve_s3_region(name)}
        self._files = S3FileSystem(**place)

    def read(self, location: str) -> bytes:
        with self._open(location) as file:
            return file.read()

    def write(self, location: str, data: bytes) -> None:
        with self._files.open_output_stream(_key(location), compression=None) as file:
            file.write(data)

    def remove(self, location: str) -> None:
        self._files.delete_file(_key(location))

    def stamps(self, location: str, *, recursive: bool = True) -> Stamps:
        """Of the file, or else of every file below it."""
        from pyarrow.fs import FileSelector

        entries = [self._files.get_file_info(_key(location))]
        if not entries[0].is_file:
            below = FileSelector(_key(location), recursive=recursive, allow_not_found=True)
            entries = sorted(self._files.get_file_info(below), key=lambda entry: entry.path)
        return {S3 + one.path: (one.size, one.mtime_ns) for one in entries if one.is_file}

    def download(self, location: str, copy: Path) -> None:
        with self._open(location) as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target, 16 << 20)

    def _open(self, location: str) -> Any:
        return self._files.open_input_stream(_key(location), compression=None)


def file_system(location: str) -> Disk | Bucket:
    return bucket_of(location) if is_remote(location) else Disk()


def bucket_of(url: str) -> Bucket:
    return _bucket(_key(url).partition("/")[0], os.environ.get("AWS_ENDPOINT_URL"))


def is_remote(location: object) -> bool:
    return str(location).startswith(S3)


def absolute(location: PathLike) -> str:
    """The form that means the same to a worker in another folder."""
    return str(location).rstrip("/") if is_remote(location) else str(Path(location).absolute())


_bucket = cache(Bucket)


def _key(url: str) -> str:
    return url.removeprefix(S3)
