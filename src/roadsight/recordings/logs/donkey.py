"""Donkeycar tubs, version 1 (a JSON file a record) and version 2 (catalogs)."""

import json
import math
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from roadsight.core.errors import InputError, name_some
from roadsight.recordings.logs.log import ImageLog, warn_skipped

STEREO_KEYS = ("cam/image_array_a", "cam/image_array_b")
_USUAL_RATE = 20.0

Record = dict[str, Any]


def is_tub(folder: Path) -> bool:
    return any(folder.glob("*.catalog")) or any(folder.glob("record_*.json"))


def open_tub(folder: Path) -> ImageLog:
    version_2 = any(folder.glob("*.catalog"))
    records, unreadable = _catalog_records(folder) if version_2 else _file_records(folder)
    controls = {index: _controls(records[index]) for index in sorted(records)}
    usable = [index for index, pair in controls.items() if pair]
    if not usable:
        raise InputError(f"{folder}: the tub has no records with user/angle and user/throttle.")
    total = len(records) + unreadable
    warn_skipped(folder, total - len(usable), total, "being damaged or having no controls")
    kept = [records[index] for index in usable]
    images = folder / "images" if version_2 else folder
    keys = _camera_keys(folder, kept[0])
    files = [[images / PureWindowsPath(str(row.get(key))).name for key in keys] for row in kept]
    sessions = np.array([str(record.get("_session_id")) for record in kept])
    numbers = np.array(usable) + np.r_[0, sessions[1:] != sessions[:-1]].cumsum()
    steer, throttle = np.array([controls[index] for index in usable]).T
    return ImageLog(
        folder, files, numbers, _clock(kept, usable), {"steer": steer, "throttle": throttle}
    )


def _catalog_records(folder: Path) -> tuple[dict[int, Record], int]:
    manifest = folder / "manifest.json"
    try:
        listing = json.loads(manifest.read_bytes().splitlines()[4])
        catalogs = [folder / Path(name).name for name in listing["paths"]]
        deleted = set(listing["deleted_indexes"])
    except FileNotFoundError, IndexError, KeyError, TypeError, ValueError:
        raise InputError(f"{manifest}: the tub's manifest is missing or damaged.") from None
    if missing := [catalog.name for catalog in catalogs if not catalog.is_file()]:
        raise InputError(f"{folder}: the manifest lists {name_some(missing)}, which is missing.")
    lines = [line for file in catalogs for line in file.read_bytes().splitlines() if line.strip()]
    parsed = [record for record in map(_parse, lines) if isinstance(record.get("_index"), int)]
    # Where an index repeats, the later record's image has overwritten the earlier one's.
    records = {record["_index"]: record for record in parsed if record["_index"] not in deleted}
    return records, len(lines) - len(parsed)


def _file_records(folder: Path) -> tuple[dict[int, Record], int]:
    exclusions = folder / "exclude.json"
    try:
        excluded = set(json.loads(exclusions.read_bytes())) if exclusions.is_file() else set()
    except TypeError, ValueError:
        raise InputError(f"{exclusions}: this is not a list of record numbers.") from None
    files = {file.stem.removeprefix("record_"): file for file in folder.glob("record_*.json")}
    return {
        int(number): _parse(file.read_bytes())
        for number, file in files.items()
        if number.isdecimal() and int(number) not in excluded
    }, 0


def _parse(text: bytes) -> Record:
    """A record, or an empty one where a power cut left it half written."""
    try:
        record = json.loads(text)
    except ValueError:
        return {}
    return record if isinstance(record, dict) else {}


def _controls(record: Record) -> list[float] | None:
    """What drove the car: while the autopilot is on, the user's values are an idle stick's."""
    mode = record.get("user/mode")
    steer = record.get("pilot/angle" if mode in ("local", "local_angle") else "user/angle")
    throttle = record.get("pilot/throttle" if mode == "local" else "user/throttle")
    return _numbers([steer, throttle])


def _numbers(values: Iterable[Any]) -> list[float] | None:
    listed = list(values)
    return listed if all(isinstance(v, int | float) and math.isfinite(v) for v in listed) else None


def _camera_keys(folder: Path, record: Record) -> list[str]:
    images = [
        key
        for key, value in record.items()
        if str(value).lower().endswith((".jpg", ".jpeg", ".png")) and "depth" not in key
    ]
    sides = [key for side in ("left", "right") for key in images if side in key]
    for keys in (list(STEREO_KEYS), sides if len(sides) == 2 else [], ["cam/image_array"]):
        if keys and set(keys) <= set(images):
            return keys
    if len(images) != 1:
        found = name_some(record, 8)
        raise InputError(f"{folder}: the records have no cam/image_array; found {found}.")
    return images


def _clock(records: list[Record], indices: list[int]) -> np.ndarray:
    for key in ("_timestamp_ms", "milliseconds"):
        if stamps := _numbers(record.get(key) for record in records):
            return (np.array(stamps) - stamps[0]) / 1000
    written = [str(record.get("timestamp")) for record in records]
    dates = pd.to_datetime(written, format="ISO8601", errors="coerce", utc=True)
    if not dates.hasnans and dates.is_unique:
        return (dates - dates[0]).total_seconds().to_numpy()
    return np.array(indices) / _USUAL_RATE
