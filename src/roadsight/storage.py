"""Atomic writes, the cache folder, and the digests that key it."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from roadsight.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block finishes."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{target}: this is a folder; give the name of a file to write.")
    target.parent.mkdir(parents=True, exist_ok=True)
    # The suffix stays last, since writers choose a format by it.
    scratch = target.with_name(f".{secrets.token_hex(6)}.partial{target.suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    except OSError as error:
        if error.filename in (None, str(scratch)):
            error.filename = str(target)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def check_output(out: PathLike, *inputs: object) -> None:
    """Refuse, before any long work, a name that cannot be written or that would replace input."""
    target = Path(out).resolve()
    if target.is_dir():
        raise InputError(f"{out}: this is a folder; give the name of a file to write.")
    if any(isinstance(one, str | os.PathLike) and Path(one).resolve() == target for one in inputs):
        raise InputError(f"{out}: this file is part of the input; write elsewhere.")
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir():
        raise InputError(f"{folder}: this is a file; give a folder for the results.")
    if not os.access(folder, os.W_OK):
        raise InputError(f"{folder}: permission to write there is denied.")


def check_output_folder(out: PathLike | None, names: Iterable[str], *inputs: object) -> None:
    """The same for each file that a command will write in `out`, if it is to write any."""
    for name in names if out is not None else ():
        check_output(Path(out or "", name), *inputs)


def write_bytes(path: PathLike, data: bytes) -> None:
    with atomic_path(path) as scratch:
        scratch.write_bytes(data)


def write_json(path: PathLike, value: object) -> None:
    write_bytes(path, (json.dumps(value, indent=2, allow_nan=False) + "\n").encode())


def cache_dir() -> Path:
    """Where derived files live. All of it can be deleted and made again."""
    return Path(os.environ.get("ROADSIGHT_CACHE") or platformdirs.user_cache_dir("roadsight"))


def file_digest(path: PathLike) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def json_digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
