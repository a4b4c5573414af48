"""Atomic writes, and digests."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from roadsight.core.errors import InputError

PathLike = str | os.PathLike
BROKEN_LINK = "this is a link that leads nowhere, or to itself."


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block finishes."""
    target = Path(path).resolve() if Path(path).is_symlink() else Path(path)
    require_file(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    # The suffix stays last, since writers choose a format by it.
    scratch = target.with_name(f".{secrets.token_hex(6)}.partial{target.suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    except OSError as error:
        if error.filename not in (None, str(scratch), str(scratch.absolute())):
            raise
        # A new error, since PyAV's cannot be given another file name.
        raise OSError(error.errno, error.strerror or str(error), str(target)) from error
    finally:
        scratch.unlink(missing_ok=True)


def require_file(target: Path) -> None:
    if target.exists() and not target.is_file():
        kind = "a folder" if target.is_dir() else "a device or a pipe"
        raise InputError(f"{target}: this is {kind}; give the name of a file to write.")


def why_no_file(path: Path) -> str:
    if path.is_dir():
        return "this is a folder; give a file."
    if path.exists():
        return "this is a device or a pipe; give a file."
    return BROKEN_LINK if path.is_symlink() else "there is no such file."


def write_bytes(path: PathLike, data: bytes) -> None:
    with atomic_path(path) as scratch:
        scratch.write_bytes(data)


def write_json(path: PathLike, value: object) -> None:
    write_bytes(path, json_bytes(value))


def json_bytes(value: object) -> bytes:
    return (json.dumps(value, indent=2, allow_nan=False) + "\n").encode()


def file_digest(path: PathLike) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def json_digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
