"""Videos and result folders, on disk or at an s3:// URL."""

import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from roadsight.arguments import as_list
from roadsight.errors import InputError
from roadsight.recordings.find import distinct_names, find_media, is_listed
from roadsight.storage import PathLike, json_digest, write_bytes

_S3 = "s3://"


@dataclass(frozen=True)
class SourceFile:
    location: str
    name: str
    size: int
    version: str
    """Changes when the file does."""

    def download(self, folder: Path) -> Path:
        copy = folder / f"video{PurePosixPath(self.location).suffix}"
        files, key = _remote(self.location)
        with files.open_input_stream(key, compression=None) as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target, 16 << 20)
        return copy


@dataclass(frozen=True)
class Folder:
    """Each file appears whole or not at all."""

    location: str

    def read(self, name: str) -> bytes | None:
        try:
            if not is_remote(self.location):
                return Path(self.location, name).read_bytes()
            files, key = _remote(self.location)
            with files.open_input_stream(f"{key}/{name}") as file:
                return file.read()
        except FileNotFoundError:
            return None

    def write(self, name: str, data: bytes) -> None:
        if not is_remote(self.location):
            return write_bytes(Path(self.location, name), data)
        files, key = _remote(self.location)
        with files.open_output_stream(f"{key}/{name}") as file:
            file.write(data)
        return None

    def remove(self, name: str) -> None:
        if not is_remote(self.location):
            Path(self.location, name).unlink(missing_ok=True)
        elif self.read(name) is not None:
            files, key = _remote(self.location)
            files.delete_file(f"{key}/{name}")


def is_remote(location: PathLike) -> bool:
    return str(location).startswith(_S3)


def absolute(location: PathLike) -> str:
    """The form that means the same to a worker in another folder."""
    return str(location) if is_remote(location) else str(Path(location).absolute())


def find_sources(paths: PathLike | Iterable[PathLike]) -> list[SourceFile]:
    given = as_list(paths)
    local = [path for path in given if not is_remote(path)]
    found: dict[str, tuple[int, ...]] = {}
    for path in find_media(local) if local or not given else []:
        facts = path.stat() if path.exists() else path.lstat()
        found[absolute(path)] = facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns
    for url in filter(is_remote, given):
        found |= _list_remote(str(url))
    names = distinct_names([Path(location.replace(_S3, "/", 1)) for location in found])
    return [
        SourceFile(location, name, facts[0], json_digest([location, facts]))
        for name, (location, facts) in zip(names, found.items(), strict=True)
    ]


def _list_remote(url: str) -> dict[str, tuple[int, ...]]:
    from pyarrow.fs import FileSelector

    files, key = _remote(url)
    entries = [files.get_file_info(key)]
    if not entries[0].is_file:
        below = files.get_file_info(FileSelector(key, recursive=True, allow_not_found=True))
        entries = [
            entry
            for entry in sorted(below, key=lambda entry: entry.path)
            if entry.is_file and is_listed(PurePosixPath(entry.path).relative_to(key))
        ]
    if not entries:
        raise InputError(f"{url}: there are no videos at this address.")
    return {_S3 + entry.path: (entry.size, entry.mtime_ns) for entry in entries}


def _remote(url: str) -> tuple[Any, str]:
    key = url.removeprefix(_S3).rstrip("/")
    bucket = key.partition("/")[0]
    if "@" in bucket or ":" in bucket:
        raise InputError("an s3:// URL may not hold keys; set AWS_ACCESS_KEY_ID and its secret.")
    return _bucket_files(bucket, os.environ.get("AWS_ENDPOINT_URL")), key


@cache
def _bucket_files(bucket: str, endpoint: str | None) -> Any:
    from pyarrow.fs import S3FileSystem, resolve_s3_region

    if endpoint:
        return S3FileSystem(endpoint_override=endpoint)
    return S3FileSystem(region=resolve_s3_region(bucket))
