"""Saving a stereo recording as a Donkeycar tub, version 2."""

import json
import shutil
import tempfile
from pathlib import Path

import cv2
import numpy as np

from roadsight.core.errors import InputError
from roadsight.core.progress import tracked
from roadsight.recordings.base import CONTROLS, Recording
from roadsight.recordings.logs.donkey import STEREO_KEYS

_CATALOG = "catalog_0.catalog"
_MARK = {"made_by": "roadsight simulate"}
_MAIN_KEY = "cam/image_array"
"""Donkeycar's own training reads only this camera."""
_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 95]


def write_tub(recording: Recording, folder: Path) -> None:
    """The folder must be new, empty or an earlier simulation, whose tub is then replaced."""
    if folder.exists() and not (folder.is_dir() and _may_replace(folder)):
        raise InputError(f"{folder}: something else is there already; give a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial", dir=folder) as scratch:
        staged = Path(scratch)
        _write(recording, staged)
        # The manifest goes first and comes last, so that a half-replaced tub cannot be opened.
        (folder / "manifest.json").unlink(missing_ok=True)
        shutil.rmtree(folder / "images", ignore_errors=True)
        for name in ("images", _CATALOG, f"{_CATALOG}_manifest", "manifest.json"):
            (staged / name).replace(folder / name)


def _may_replace(folder: Path) -> bool:
    manifest = folder / "manifest.json"
    if manifest.is_file():
        return json.dumps(_MARK).encode() in manifest.read_bytes().splitlines()
    return not any(folder.glob("[!.]*"))


def _write(recording: Recording, folder: Path) -> None:
    count = max(2, round(recording.duration_s * recording.frame_rate))
    times_s = np.arange(count) / recording.frame_rate
    steer, throttle = (recording.signals[name].at(times_s) for name in CONTROLS)
    (folder / "images").mkdir()
    lines = []
    for index, frame in enumerate(tracked("Rendering", recording.frames_at(times_s), count)):
        names = {key: f"{index}_{key.replace('/', '_')}_.jpg" for key in STEREO_KEYS}
        for name, pixels in zip(names.values(), frame.pixels, strict=True):
            jpeg = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), _JPEG)[1]
            (folder / "images" / name).write_bytes(jpeg.data)
        record = {
            "_index": index,
            "_session_id": recording.name,
            "_timestamp_ms": round(1000 * times_s[index]),
            **names,
            _MAIN_KEY: names[STEREO_KEYS[0]],
            "user/angle": round(steer[index], 6),
            "user/mode": "user",
            "user/throttle": round(throttle[index], 6),
        }
        lines.append(json.dumps(record) + "\n")
    lengths = list(map(len, lines))
    index_of_lines = {"created_at": 0, "line_lengths": lengths, "path": _CATALOG, "start_index": 0}
    manifest = [
        [*STEREO_KEYS, _MAIN_KEY, "user/angle", "user/throttle", "user/mode"],
        ["image_array", "image_array", "image_array", "float", "float", "str"],
        _MARK,
        {"created_at": 0},
        {"paths": [_CATALOG], "current_index": count, "max_len": count, "deleted_indexes": []},
    ]
    (folder / _CATALOG).write_bytes("".join(lines).encode())
    (folder / f"{_CATALOG}_manifest").write_bytes(f"{json.dumps(index_of_lines)}\n".encode())
    (folder / "manifest.json").write_bytes("".join(f"{json.dumps(x)}\n" for x in manifest).encode())
