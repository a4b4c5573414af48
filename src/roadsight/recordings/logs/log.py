"""What all frame-by-frame logs share: a clock with gaps, controls, and pictures by number."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from roadsight.core.errors import InputError, warn
from roadsight.core.model import Floats, Pixels
from roadsight.recordings.base import Frame, Recording, Signal, Size

UNIX_YEARS_S = (9e8, 4e9)
"""A clock that reads between these counts from 1970."""
GAP_PERIODS = 2.5
"""A pause of more frame periods than this is a gap."""


class Log(Recording):
    """Frames with their own times. A gap is a pause, a missing record or a clock set back."""

    def __init__(
        self, path: Path, numbers: ArrayLike, clock_s: ArrayLike, controls: Mapping[str, ArrayLike]
    ) -> None:
        """`numbers` go up by one between records that were logged one after the other."""
        self.name = path.resolve().name
        steps = np.diff(np.asarray(clock_s, float))
        joined = (np.diff(numbers) == 1) & (steps >= 0)
        if not (joined & (steps > 0)).any():
            raise InputError(f"{path}: the log is too short: no two frames follow each other.")
        joined &= steps <= GAP_PERIODS * np.median(steps[joined & (steps > 0)])
        first_s = float(np.asarray(clock_s)[0])
        self.created_s = first_s if UNIX_YEARS_S[0] < first_s < UNIX_YEARS_S[1] else None
        period = float(steps[joined].mean())
        self.times_s: Floats = np.append(
            0, np.cumsum(np.where(joined, steps, np.maximum(steps, 2 * period)))
        )
        self.frame_rate = round(1 / period, 3)
        self.duration_s = float(self.times_s[-1] + period)
        starts = self.times_s[np.append(True, ~joined)]
        ends = self.times_s[np.append(~joined, True)] + period
        self._stretches = list(zip(starts.tolist(), ends.tolist(), strict=True))
        self._signals = {
            name: Signal(self.times_s, np.asarray(values, float))
            for name, values in controls.items()
        }
        pictures = next(filter(None, map(self.pictures, range(len(self.times_s)))), None)
        if pictures is None:
            raise InputError(f"{path}: none of the log's images can be read.")
        self.cameras = len(pictures)
        self.size = pictures[0].shape[0], pictures[0].shape[1]

    @property
    def signals(self) -> Mapping[str, Signal]:
        return self._signals

    @property
    def stretches(self) -> list[tuple[float, float]]:
        return self._stretches

    @abstractmethod
    def pictures(self, index: int) -> list[Pixels] | None:
        """Each camera's picture as stored, or None if one is damaged."""

    def frames_at(self, times_s: Iterable[float], size: Size | None = None) -> Iterator[Frame]:
        size = size or self.size
        halfway = (self.times_s[1:] + self.times_s[:-1]) / 2
        for index in np.searchsorted(halfway, np.fromiter(times_s, float)).tolist():
            pictures = self.pictures(index)
            pixels = np.zeros((self.cameras, *size, 3), np.uint8)
            for picture, fitted in zip(pictures or [], pixels, strict=False):
                # Area averaging is slow, and matters only where bilinear would skip pixels.
                far = picture.shape[0] >= 1.5 * size[0] or picture.shape[1] >= 1.5 * size[1]
                method = cv2.INTER_AREA if far else cv2.INTER_LINEAR
                cv2.resize(picture, size[::-1], fitted, interpolation=method)
            yield Frame(float(self.times_s[index]), pixels, damaged=pictures is None)


class ImageLog(Log):
    """A log with one image file for each camera and record."""

    def __init__(
        self,
        path: Path,
        files: Sequence[Sequence[Path]],
        numbers: ArrayLike,
        clock_s: ArrayLike,
        controls: Mapping[str, ArrayLike],
    ) -> None:
        present = np.array([all(map(_has_content, record)) for record in files], bool)
        if not present.any():
            example = f", such as {files[0][0]}," if files else ""
            raise InputError(f"{path}: the log's images{example} are all missing or empty.")
        warn_skipped(path, int((~present).sum()), len(files), "a missing or empty image")
        self.files = [record for record, kept in zip(files, present, strict=True) if kept]
        super().__init__(
            path,
            np.asarray(numbers)[present],
            np.asarray(clock_s)[present],
            {name: np.asarray(values)[present] for name, values in controls.items()},
        )

    def pictures(self, index: int) -> list[Pixels] | None:
        decoded = [
            cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_COLOR_RGB)
            for file in self.files[index]
        ]
        if any(picture is None for picture in decoded):
            return None
        return [np.asarray(picture, np.uint8) for picture in decoded]


def warn_skipped(source: object, skipped: int, total: int, why: str) -> None:
    if skipped:
        warn(f"{source}: skipped {skipped} of {total} records for {why}.")


def _has_content(file: Path) -> bool:
    return file.is_file() and file.stat().st_size > 0
