"""Derived files. Any of them can be deleted, and a damaged one counts as missing."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from roadsight.core.errors import RoadsightError
from roadsight.core.storage import write_bytes

_CHECKSUM_BYTES = 32


def cache_dir() -> Path:
    return Path(os.environ.get("ROADSIGHT_CACHE") or platformdirs.user_cache_dir("roadsight"))


def recall(name: str) -> bytes | None:
    try:
        with (cache_dir() / name).open("rb") as file:
            checksum, data = file.read(_CHECKSUM_BYTES), file.read()
    except OSError:
        return None
    return data if hashlib.sha256(data).digest() == checksum else None


def remember(name: str, data: bytes) -> bytes:
    with writing_cache() as folder:
        write_bytes(folder / name, hashlib.sha256(data).digest() + data)
    return data


@contextmanager
def writing_cache() -> Iterator[Path]:
    try:
        cache_dir().mkdir(parents=True, exist_ok=True)
        yield cache_dir()
    except OSError as error:
        raise RoadsightError(
            f"{cache_dir()}: the cache cannot be written ({error.strerror}). Set ROADSIGHT_CACHE "
            "to a folder that can."
        ) from None


def cached(name: str, make: Callable[[], bytes]) -> bytes:
    return recall(name) or remember(name, make())
