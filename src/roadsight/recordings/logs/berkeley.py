"""The Berkeley model cars' HDF5 layout: `segments/<n>/{left,right,steer,motor}`."""

from pathlib import Path

import h5py
import numpy as np

from roadsight.core.errors import InputError, name_some
from roadsight.core.model import Pixels
from roadsight.recordings.logs.log import Log, warn_skipped

_NEUTRAL, _REACH = 49.0, 50.0
_USUAL_RATE = 30.0
_CHUNK_CACHE_BYTES = 64 * 2**20


class BerkeleyLog(Log):
    def __init__(self, path: Path) -> None:
        try:
            segments = h5py.File(path, rdcc_nbytes=_CHUNK_CACHE_BYTES).get("segments")
        except OSError:
            raise InputError(f"{path}: this is not an HDF5 file, or it is damaged.") from None
        if not isinstance(segments, h5py.Group) or not len(segments):
            raise InputError(f"{path}: unknown layout: the file has no segments/<n>/left.")
        names = sorted(segments, key=lambda name: (len(name), name))
        self._segments = [segments[name] for name in names]
        self._sides = ["left", "right"] if "right" in self._segments[0] else ["left"]
        self._open: tuple[int, list[h5py.Dataset]] = -1, []
        counts = [self._length(path, segment) for segment in self._segments]
        places = np.array([(k, row) for k, count in enumerate(counts) for row in range(count)])
        steer, motor = (
            np.concatenate([np.ravel(segment[key]) for segment in self._segments]).astype(float)
            for key in ("steer", "motor")
        )
        kept = np.isfinite(steer + motor)
        warn_skipped(path, int((~kept).sum()), len(kept), "having no controls")
        controls = np.stack([steer[kept], motor[kept]])
        if not kept.any() or controls.min() < 0 or np.median(controls, axis=1).max() > 99:
            raise InputError(f"{path}: steer and motor must be numbers from 0 to 99.")
        numbers = np.arange(len(places)) + places[:, 0]
        clock_s = numbers / _USUAL_RATE
        stamps = [np.ravel(segment.get("left_timestamp", [])) for segment in self._segments]
        if list(map(len, stamps)) == counts and np.isfinite(np.concatenate(stamps)).all():
            clock_s = np.concatenate(stamps)
            # No car logs less than a frame a second, so longer steps are in a finer unit.
            while len(clock_s) > 1 and np.median(np.diff(clock_s)) > 1:
                clock_s = clock_s / 1000
        self._places = places[kept].tolist()
        steer, motor = ((values[kept] - _NEUTRAL) / _REACH for values in (steer, motor))
        super().__init__(path, numbers[kept], clock_s[kept], {"steer": steer, "throttle": motor})

    def pictures(self, index: int) -> list[Pixels] | None:
        segment, row = self._places[index]
        # Each open dataset has its own chunk cache, so keep only the current ones.
        opened, cameras = self._open
        if opened != segment:
            cameras = [self._segments[segment][side] for side in self._sides]
            self._open = segment, cameras
        try:
            return [camera[row] for camera in cameras]
        except OSError:
            return None

    def _length(self, path: Path, segment: h5py.Group) -> int:
        keys = [*self._sides, "steer", "motor"]
        found = segment if isinstance(segment, h5py.Group) else {}
        if missing := [key for key in keys if not getattr(found.get(key), "shape", None)]:
            raise InputError(f"{path}: unknown layout: {segment.name} has no {name_some(missing)}.")
        for images in (segment[side] for side in self._sides):
            if images.ndim != 4 or images.shape[3] != 3 or images.dtype != np.uint8:
                raise InputError(
                    f"{path}: {images.name} is {images.dtype} {images.shape}; "
                    "it must be uint8 (frames, height, width, 3)."
                )
        lengths = {key: len(segment[key]) for key in keys}
        if len(set(lengths.values())) > 1:
            listed = ", ".join(f"{key} {length}" for key, length in lengths.items())
            raise InputError(
                f"{path}: the parts of {segment.name} are of unequal length: {listed}."
            )
        return lengths["left"]
