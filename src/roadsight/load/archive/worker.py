"""The two tasks that every engine runs: survey a file, and score a piece."""

import base64
import json
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2

from roadsight import __version__
from roadsight.devices import usable_cores
from roadsight.errors import InputError
from roadsight.features.windows import window_frames
from roadsight.load.archive.drives import DriveRecording, Survey
from roadsight.load.archive.locations import SourceFile
from roadsight.load.archive.pieces import Piece, choose_cuts
from roadsight.load.model import LoadModel
from roadsight.load.scoring import WindowScorer, is_too_short
from roadsight.model import Pixels
from roadsight.outputs.folder import Folder
from roadsight.recordings.base import Size
from roadsight.recordings.video import Video
from roadsight.remote import is_remote
from roadsight.storage import json_digest

PIECES_FOLDER = ".pieces"
_THUMBNAIL_PIXELS = 192 * 108


class Window(NamedTuple):
    start_s: float
    end_s: float
    load: float | None
    status: str
    thumbnail: str = ""
    """A JPEG, in base 64."""


@dataclass(frozen=True)
class Scored:
    piece: Piece
    windows: list[Window] = field(default_factory=list)
    failure: str = ""


class Worker:
    """With a `store`, each task's result is saved there and never computed again."""

    def __init__(self, model: LoadModel, store: Folder | None) -> None:
        self.model, self.store = model, store
        self.stopping = threading.Event()
        self._fingerprint = model.fingerprint
        self._opened = lru_cache(maxsize=5 * usable_cores() + 12)(_open)
        self._opening: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def open(self, file: SourceFile) -> Video:
        with self._opening[file.version]:
            return self._opened(file)

    def survey(self, file: SourceFile) -> Survey:
        try:
            return Survey(file, **self._stored([file.version], lambda: self._facts(file)))
        except InputError as error:
            return Survey(file, failure=str(error))

    def score(self, piece: Piece) -> Scored:
        files = [(file.survey.file.version, file.start_s) for file in piece.files]
        key = [self._fingerprint, files, piece.starts_s, piece.thumbnail_every]
        try:
            rows = self._stored(key, lambda: self._windows(piece))
        except InputError as error:
            return Scored(piece, failure=str(error))
        return Scored(piece, [Window(*row) for row in rows])

    def _stored(self, key: list[Any], compute: Callable[[], Any]) -> Any:
        if self.store is None:
            return compute()
        name = f"{PIECES_FOLDER}/{json_digest([__version__, key])[:32]}.json"
        with suppress(ValueError):  # an empty or damaged entry is simply made again
            return json.loads(self.store.read(name) or b"")
        result = compute()
        self.store.write(name, json.dumps(result).encode())
        return result

    def _facts(self, file: SourceFile) -> dict[str, Any]:
        video = self.open(file)
        return {
            "duration_s": video.duration_s,
            "frame_rate": video.frame_rate,
            "cuts_s": choose_cuts(video.keyframe_times_s, video.duration_s),
            "is_still": video.is_still,
            "cut_short": video.cut_short,
        }

    def _windows(self, piece: Piece) -> list[Window]:
        recording, spec = DriveRecording(piece.files, self.open), self.model.spec
        is_still = piece.files[0].survey.is_still
        if is_too_short(recording.duration_s, spec.duration_s) and not is_still:
            return [Window(0.0, round(recording.duration_s, 3), None, "short")]
        score, windows = WindowScorer(self.model), []
        for number, frames in enumerate(window_frames(recording, spec, piece.starts_s)):
            if self.stopping.is_set():
                raise CancelledError
            start_s = piece.starts_s[number]
            end_s = min(start_s + spec.duration_s, recording.duration_s)
            intact = recording.is_intact(start_s, end_s)
            load, status = score(frames) if intact else (None, "damaged")
            shown = status != "damaged" and number % piece.thumbnail_every == 0
            picture = _thumbnail(frames[0].pixels[0], recording.size) if shown else ""
            status = "still" if is_still and status == "ok" else status
            windows.append(Window(start_s, round(end_s, 3), load, status, picture))
        return windows


class _Downloaded(Video):
    """A local copy of a remote file, deleted when nothing reads it any more."""

    def __init__(self, file: SourceFile) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="roadsight-")
        try:
            copy = file.download(Path(self._folder.name))
        except OSError as error:
            raise InputError(f"{file.location}: it could not be downloaded ({error}).") from None
        try:
            super().__init__(copy)
        except InputError as error:
            raise InputError(str(error).replace(str(copy), file.location)) from None


def _open(file: SourceFile) -> Video:
    return _Downloaded(file) if is_remote(file.location) else Video(file.location)


def _thumbnail(pixels: Pixels, shape: Size) -> str:
    scale = (_THUMBNAIL_PIXELS / (shape[0] * shape[1])) ** 0.5
    size = max(1, round(shape[1] * scale)), max(1, round(shape[0] * scale))
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)[..., ::-1]
    options = [cv2.IMWRITE_JPEG_QUALITY, 55, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    return base64.b64encode(cv2.imencode(".jpg", small, options)[1].tobytes()).decode()
