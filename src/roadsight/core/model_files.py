"""The versioned file that holds a model."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from roadsight.core.errors import InputError
from roadsight.core.other_models import BARE_WEIGHTS, advice_for
from roadsight.core.storage import PathLike, json_digest, write_bytes

_BUILT_IN_KINDS = {"starter": "load", "demo": "driver", "pilot": "driver"}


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


def is_built_in(source: PathLike) -> bool:
    # People call their own networks `pilot`, and must never get ours in place of theirs.
    return source in _BUILT_IN_KINDS and not (source == "pilot" and Path(source).is_file())


def model_file_kind(path: PathLike) -> str:
    return str(_read_header(path)["kind"])


def open_model_file(
    path: PathLike, *, kind: str, newest_version: int
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Return the details and arrays of a file written by `save_model_file`."""
    if not isinstance(path, PathLike):
        raise InputError(f"a {type(path).__name__} was given; a {kind} model is needed.")
    header = _read_header(path)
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


def _read_header(source: PathLike) -> dict[str, Any]:
    if is_built_in(source):
        return {"kind": _BUILT_IN_KINDS[str(source)]}
    path, cause = Path(source), "there is no such model file."
    if path.is_file():
        try:
            with safetensors.safe_open(path, "numpy") as file:
                metadata = file.metadata() or {}
            if "roadsight" not in metadata:
                raise InputError(f"{path}: {BARE_WEIGHTS}")
            header = json.loads(metadata["roadsight"])
            return {**header, "kind": header["kind"], "version": int(header["version"])}
        except InputError:
            raise
        except safetensors.SafetensorError, KeyError, TypeError, ValueError:
            cause = "this is not a roadsight model, or it is damaged."
    raise InputError(f"{path}: {advice_for(path) or cause}")
