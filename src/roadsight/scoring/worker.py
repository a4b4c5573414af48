"""The two tasks that every engine runs: survey a file, and score a piece."""

import base64
import json
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2

from roadsight import __version__
from roadsight.core.devices import usable_cores
from roadsight.core.errors import InputError, RoadsightError, as_utf8, cause_of
from roadsight.core.model import Pixels
from roadsight.core.parallel import read_ahead
from roadsight.core.storage import json_digest
from roadsight.features.windows import window_frames
from roadsight.gps.embedded import exiftool
from roadsight.gps.embedded.read import embedded_log
from roadsight.load.model import LoadModel
from roadsight.outputs.folder import Folder
from roadsight.recordings.base import Recording, Size
from roadsight.recordings.chapters import earlier_chapters
from roadsight.recordings.framing import without_margins
from roadsight.scoring.drives import DriveRecording, Survey
from roadsight.scoring.pieces import Piece, choose_cuts
from roadsight.scoring.sources import SourceFile
from roadsight.scoring.window import Reading, WindowScorer, is_too_short

PIECES_FOLDER = ".pieces"
_THUMBNAIL_PIXELS = 192 * 108

Task = SourceFile | Piece
Row = dict[str, Any]
"""A window's `start_s` and `end_s`, the fields of its `Reading`, and perhaps a `thumbnail`."""


@dataclass(frozen=True)
class Scored:
    piece: Piece
    windows: list[Row]
    failure: str = ""


class Worker:
    """With a `store`, each task's result is saved there and never computed again."""

    def __init__(self, model: LoadModel, store: Folder | None) -> None:
        self.model, self.store = model, store
        self.stopping = threading.Event()
        self._fingerprint = model.fingerprint
        self._opened = lru_cache(maxsize=5 * usable_cores() + 12)(SourceFile.open)
        self._opening: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def open(self, file: SourceFile) -> Recording:
        with self._opening[file.location]:
            return self._opened(file)

    def run(self, task: Task) -> Any:
        """A file's survey, or a piece's scores. What goes wrong with a file is in the result."""
        try:
            return self._score(task) if isinstance(task, Piece) else self._survey(task)
        except InputError as error:
            return self._failed(task, str(error))

    def given_up(self, task: Task, why: str) -> Survey | Scored:
        file = task.files[0].survey.file if isinstance(task, Piece) else task
        return self._failed(task, f"{file.location}: {why}")

    def _survey(self, file: SourceFile) -> Survey:
        chapters = [one.name for one in earlier_chapters(Path(file.location))]
        key = [[field.name for field in fields(Survey)], exiftool.is_installed(), chapters]
        return Survey(file, **self._stored([file], key, lambda: self._facts(file)))

    def _score(self, piece: Piece) -> Scored:
        files = [file.survey.file for file in piece.files]
        starts_s = [file.start_s for file in piece.files]
        key = [self._fingerprint, starts_s, piece.starts_s, piece.thumbnail_every]
        return Scored(piece, self._stored(files, key, lambda: self._windows(piece)))

    def _failed(self, task: Task, why: str) -> Survey | Scored:
        if isinstance(task, Piece):
            return Scored(task, self._unscored(task, "damaged"), as_utf8(why))
        return Survey(task, failure=as_utf8(why))

    def _stored(self, files: list[SourceFile], key: list[Any], compute: Callable[[], Any]) -> Any:
        compute = _blaming(files[0])(compute)
        versions = [file.version for file in files]
        if self.store is None or not all(versions):
            return compute()
        key = [[field.name for field in fields(Reading)], versions, key]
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
            "created_s": video.created_s,
            "unknown_speed": video.unknown_speed,
            "pace": video.pace,
            "embedded_gps": log.as_plain() if (log := embedded_log(video)) else None,
        }

    def _windows(self, piece: Piece) -> list[Row]:
        recording, spec = DriveRecording(piece.files, self.open), self.model.spec
        is_still = piece.files[0].survey.is_still
        if unknown_speed := piece.files[0].survey.unknown_speed:
            return self._unscored(piece, unknown_speed)
        if is_too_short(recording.duration_s, spec.duration_s) and not is_still:
            return self._unscored(piece, "short")
        score, rows = WindowScorer(self.model, is_still=is_still), self._unscored(piece, "damaged")
        for number, frames in enumerate(read_ahead(window_frames(recording, spec, piece.starts_s))):
            if self.stopping.is_set():
                raise CancelledError
            row = rows[number]
            if recording.is_intact(row["start_s"], row["end_s"]):
                row |= vars(score(frames))
            if row["status"] != "damaged" and number % piece.thumbnail_every == 0:
                picture = without_margins(frames[0].pixels[0])
                shape = picture.shape[:2] if spec.framed else recording.size
                row["thumbnail"] = thumbnail(picture, shape)
        return rows

    def _unscored(self, piece: Piece, status: str) -> list[Row]:
        window_s, last_s = self.model.spec.duration_s, piece.files[-1].end_s
        blank = vars(Reading(status=status))
        return [
            {"start_s": start_s, "end_s": round(min(start_s + window_s, last_s), 3), **blank}
            for start_s in piece.starts_s
        ]


@contextmanager
def _blaming(file: SourceFile) -> Iterator[None]:
    """Whatever reading a file raises is that file's failure, and not the whole run's."""
    try:
        yield
    except RoadsightError, CancelledError, Warning:
        raise
    except Exception as error:
        raise InputError(f"{file.location}: it cannot be read ({cause_of(error)}).") from None


def thumbnail(pixels: Pixels, shape: Size) -> str:
    scale = (_THUMBNAIL_PIXELS / (shape[0] * shape[1])) ** 0.5
    size = max(1, round(shape[1] * scale)), max(1, round(shape[0] * scale))
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)[..., ::-1]
    options = [cv2.IMWRITE_JPEG_QUALITY, 55, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    return base64.b64encode(cv2.imencode(".jpg", small, options)[1].tobytes()).decode()
