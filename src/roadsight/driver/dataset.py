"""Logs as training windows. Each frame is decoded once, into a scratch file on disk."""

import tempfile
import threading
from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from roadsight.core.cache import writing_cache
from roadsight.core.model import Floats, Pixels
from roadsight.driver.model import DriverModel
from roadsight.driver.sampling import (
    controls_at,
    require_controls,
    sample_frames,
    skipped_checksums,
    window_starts,
)
from roadsight.driver.settings import FRAMES, STEPS
from roadsight.recordings.base import Recording

_BLOCK_S = 10.0


class Role(IntEnum):
    TRAINING = 0
    VALIDATION = 1
    HELD_OUT = 2


_CYCLE = np.full(20, Role.TRAINING)
_CYCLE[[6, 13]] = Role.VALIDATION
_CYCLE[[3, 10, 17]] = Role.HELD_OUT


def split_roles(frames: int, frame_rate: float, span: int) -> np.ndarray:
    """Deal out equal stretches of up to ten seconds: 75% to train, 10% to validate, 15% to test."""
    cycles = np.ceil(frames / (frame_rate * _BLOCK_S * len(_CYCLE)))
    block = max(frames / max(1, cycles * len(_CYCLE)), 2 * span)
    return _CYCLE[(np.arange(frames) / block).astype(int) % len(_CYCLE)]


class Dataset:
    """Windows are named by their first frame. None spans a gap, two logs or two roles."""

    def __init__(self, recordings: Sequence[Recording], model: DriverModel) -> None:
        self.frames_a_window = FRAMES[model.architecture]
        self.frame_shape = (model.cameras, 3, *model.size)
        self.frame_bytes = int(np.prod(self.frame_shape))
        # The system's temporary folder is often in memory. The file goes when the process does.
        with writing_cache() as folder:
            self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._lock = threading.Lock()
        try:
            self._fill(recordings, model)
        except BaseException:
            self.close()
            raise

    def __len__(self) -> int:
        return len(self.controls)

    def close(self) -> None:
        self._file.close()

    def targets(self, starts: np.ndarray) -> Floats:
        """(window, control, step)."""
        future = starts[:, None] + self.frames_a_window + np.arange(STEPS)
        return self.controls[future].transpose(0, 2, 1)

    def read(self, first: int, count: int) -> Pixels:
        """(frame, camera, colour, height, width)."""
        frames = np.empty((count, *self.frame_shape), np.uint8)
        with self._lock:
            self._file.seek(first * self.frame_bytes)
            self._file.readinto(frames.data)
        return frames

    def _fill(self, recordings: Sequence[Recording], model: DriverModel) -> None:
        logs = [self._add(recording, model) for recording in recordings]
        runs, self.checksums, self.controls, times_s = map(np.concatenate, zip(*logs, strict=True))
        owners = np.repeat(np.arange(len(logs)), [len(log[0]) for log in logs])
        span = self.frames_a_window + STEPS
        self.roles = split_roles(len(runs), model.frame_rate, span)
        used = self.roles != Role.HELD_OUT
        skipped = (
            skipped_checksums(one, model, times_s[owners == number], used[owners == number])
            for number, one in enumerate(recordings)
        )
        self.seen = np.unique(np.concatenate([self.checksums[used], *skipped]))
        """The checksums of all the footage that training and validation draw on."""
        starts = window_starts((runs * len(logs) + owners) * len(Role) + self.roles, span)
        # Logs may overlap, as a tub and its extended copy do.
        repeats = np.append(0, np.cumsum(np.isin(self.checksums, self.seen)))
        starts = starts[used[starts] | (repeats[starts + span] == repeats[starts])]
        self.starts = {role: starts[self.roles[starts] == role] for role in Role}

    def _add(self, recording: Recording, model: DriverModel) -> tuple[np.ndarray, ...]:
        require_controls(recording)
        times_s, runs, checksums = [], [], []
        for sample in sample_frames(recording, model.spec, model.frame_rate):
            self._file.write(np.ascontiguousarray(sample.pixels.transpose(0, 3, 1, 2)).data)
            times_s.append(sample.time_s)
            runs.append(sample.run)
            checksums.append(sample.checksum)
        controls = controls_at(recording, np.array(times_s)).astype(np.float32)
        return np.array(runs, int), np.array(checksums, np.uint32), controls, np.array(times_s)
