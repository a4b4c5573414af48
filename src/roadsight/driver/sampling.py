"""Reading a recording at a network's frame rate, as runs of frames with no gap in them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from roadsight.core.errors import InputError, warn
from roadsight.core.model import Floats, InputSpec, Pixels
from roadsight.core.progress import tracked
from roadsight.driver.model import DriverModel
from roadsight.driver.schooling import checksum
from roadsight.recordings.base import CONTROLS, Recording
from roadsight.recordings.logs.log import Log, warn_skipped

_SAME_RATE = 0.1


@dataclass(frozen=True)
class Sample:
    time_s: float
    pixels: Pixels
    run: int
    """Samples with the same number follow each other without a gap."""

    @cached_property
    def checksum(self) -> int:
        return checksum(self.pixels)


def sample_frames(recording: Recording, spec: InputSpec, frame_rate: float) -> Iterator[Sample]:
    """Yield the frames that the model reads. A damaged frame is dropped, and ends its run."""
    recording.require_cameras(spec.cameras)
    if recording.frame_rate < (1 - _SAME_RATE) * frame_rate:
        warn(
            f"{recording.name}: it has {recording.frame_rate:g} frames a second and the model "
            f"reads {frame_rate:g}, so some frames are shown twice."
        )
    runs = [_times(recording, *stretch, frame_rate) for stretch in recording.stretches]
    numbers = np.repeat(np.arange(len(runs)), list(map(len, runs))).tolist()
    frames = recording.frames_at(np.concatenate(runs), spec.size)
    damaged = 0
    for number, frame in zip(tracked(f"Reading {recording.name}", numbers), frames, strict=True):
        damaged += frame.damaged
        if not frame.damaged:
            yield Sample(frame.time_s, frame.pixels[: spec.cameras], number + damaged)
    warn_skipped(recording.name, damaged, len(numbers), "a damaged image")


def skipped_checksums(
    recording: Recording, model: DriverModel, times_s: Floats, used: np.ndarray
) -> np.ndarray:
    """Of the frames that lie unread after each `used` sample. They show the same driving."""
    if recording.frame_rate <= (1 + _SAME_RATE) * model.frame_rate or not len(times_s):
        return np.zeros(0, np.uint32)
    rate = recording.frame_rate
    every_s = np.concatenate([_times(recording, *stretch, rate) for stretch in recording.stretches])
    before = np.searchsorted(times_s, every_s + 0.5 / rate) - 1
    frames = recording.frames_at(
        every_s[used[before] & (every_s - times_s[before] > 0.5 / rate)], model.size
    )
    return np.array([checksum(frame.pixels) for frame in frames if not frame.damaged], np.uint32)


def require_controls(recording: Recording) -> None:
    if not set(CONTROLS) <= set(recording.signals):
        raise InputError(
            f"{recording.name}: no steer and throttle are logged. For video, give the table of "
            "time_s,steer,throttle or its folder; left and right image folders need poses.txt."
        )


def controls_at(recording: Recording, times_s: Floats) -> Floats:
    """(time, control)."""
    return np.stack([recording.signals[name].at(times_s) for name in CONTROLS], -1)


def window_starts(runs: np.ndarray, span: int) -> np.ndarray:
    """Where `span` frames in a row have the same run."""
    changes = np.r_[0, runs[1:] != runs[:-1]].cumsum()
    return np.flatnonzero(changes[span - 1 :] == changes[: max(0, len(runs) - span + 1)])


def _times(recording: Recording, start_s: float, end_s: float, frame_rate: float) -> Floats:
    if isinstance(recording, Log) and abs(recording.frame_rate / frame_rate - 1) <= _SAME_RATE:
        # A regular grid over a jittery clock would repeat some frames and skip others.
        first, stop = np.searchsorted(recording.times_s, [start_s, end_s])
        return recording.times_s[first:stop]
    last_s = end_s - 0.5 / recording.frame_rate
    return start_s + np.arange(np.ceil((last_s - start_s) * frame_rate)) / frame_rate
