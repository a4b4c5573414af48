"""Atomic writes, the cache folder, and the versioned file that holds a model."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
import safetensors
import safetensors.numpy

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
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{out}: nothing can be written in {folder}.")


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


def save_model_file(
    path: PathLike,
    *,
    kind: str,
    version: int,
    details: Mapping[str, Any],
    arrays: Mapping[str, np.ndarray],
) -> None:
    """Write arrays and JSON details as one safetensors file, which cannot hold code."""
    tensors = {name: np.array(array, order="C") for name, array in arrays.items()}
    header = {"kind": kind, "version": version, "details": details}
    header["checksum"] = _checksum(details, tensors)
    write_bytes(path, safetensors.numpy.save(tensors, {"roadsight": json.dumps(header)}))


def model_file_kind(path: PathLike) -> str:
    return str(_read_header(Path(path))["kind"])


def open_model_file(
    path: PathLike, *, kind: str, newest_version: int
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Return the details and arrays of a file written by `save_model_file`."""
    header = _read_header(Path(path))
    if header["kind"] != kind:
        raise InputError(f"{path}: this is a {header['kind']} model; a {kind} model is needed.")
    if header["version"] > newest_version:
        raise InputError(
            f"{path}: a newer roadsight saved this model (format {header['version']}; this "
            f"release reads up to {newest_version}). Upgrade roadsight to open it."
        )
    arrays = safetensors.numpy.load_file(path)
    if header.get("checksum") != _checksum(header.get("details"), arrays):
        raise InputError(f"{path}: the model is damaged; its contents do not match its checksum.")
    return header["details"], arrays


def _checksum(details: object, arrays: Mapping[str, np.ndarray]) -> str:
    contents = {name: hashlib.sha256(array.tobytes()).hexdigest() for name, array in arrays.items()}
    return json_digest([json.loads(json.dumps(details)), contents])


def _read_header(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path}: there is no such model file.")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})["roadsight"])
        return {**header, "kind": header["kind"], "version": int(header["version"])}
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError):
        raise InputError(f"{path}: this is not a roadsight model, or it is damaged.") from None
