"""The one kind of input: timestamped frames from one or two cameras, with optional signals."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from roadsight.core.errors import InputError
from roadsight.core.model import Floats, InputSpec, Pixels

CONTROLS = ("steer", "throttle")
"""The signals of a driving log."""

LEAST_TIME_LAPSE = 1.8
"""Footage that plays this many times faster than it was taken is a time-lapse."""
UNKNOWN_SPEEDS = {
    "no_rate": "the file states no frame rate",
    "time_lapse": "this is a time-lapse",
}

Size = tuple[int, int]
"""Height and width."""


@dataclass(frozen=True)
class Frame:
    """The picture nearest to a moment that was asked for."""

    time_s: float
    """When it was really taken, counted from the recording's first frame."""
    pixels: Pixels
    """(camera, height, width, 3), left camera first."""
    damaged: bool = False


@dataclass(frozen=True)
class Frames:
    """The fields of several `Frame`s, stacked."""

    times_s: Floats
    pixels: Pixels
    damaged: np.ndarray


@dataclass(frozen=True)
class Signal:
    """A value logged over time, such as `steer` or `throttle`."""

    times_s: Floats
    values: Floats

    def at(self, times_s: Floats) -> Floats:
        return np.interp(times_s, self.times_s, self.values)


class Recording(ABC):
    """A lazy source of frames, addressed in seconds."""

    name: str
    duration_s: float
    frame_rate: float
    size: Size
    """The upright picture's size, in square pixels."""
    cameras: int = 1
    path: Path | None = None
    """The file, if it is one video."""
    created_s: float | None = None
    """When it was made by the camera's clock, as seconds since 1970. This may mark its end."""
    unknown_speed: str = ""
    """`no_rate` or `time_lapse` if its seconds are not known to be real ones."""
    pace: float | None = None
    """Its seconds for each second that the file plays, if its frame rate was set."""

    def __repr__(self) -> str:
        height, width = self.size
        picture = f"{'stereo ' * (self.cameras > 1)}{width} x {height} at {self.frame_rate:g} fps"
        return f"{self.name}: {self.duration_s:g} s of {picture}"

    @property
    def is_still(self) -> bool:
        return False

    @property
    def cut_short(self) -> bool:
        """Whether the file ends before the recording did."""
        return False

    @property
    def keyframe_times_s(self) -> Floats:
        """Where reading can begin at no extra cost."""
        return np.zeros(1)

    @property
    def signals(self) -> Mapping[str, Signal]:
        return {}

    @property
    def stretches(self) -> list[tuple[float, float]]:
        """The start and end of each run of frames without a gap."""
        return [(0.0, self.duration_s)]

    @abstractmethod
    def frames_at(self, times_s: Iterable[float], size: Size | None = None) -> Iterator[Frame]:
        """Yield the nearest frame to each ascending time, stretched to `size`."""

    def read(self, times_s: Iterable[float], size: Size | None = None) -> Frames:
        fields = ((one.time_s, one.pixels, one.damaged) for one in self.frames_at(times_s, size))
        return Frames(*map(np.array, zip(*fields, strict=True)))

    def for_encoder(
        self, times_s: Iterable[float], size: Size
    ) -> Iterator[tuple[float, Any, bool]]:
        """As `frames_at`, for `write_video`: each frame's time, its picture, and any damage."""
        return ((one.time_s, one.pixels[0], one.damaged) for one in self.frames_at(times_s, size))

    def size_within(self, side: int) -> Size:
        """The picture's shape, with its longer side this long."""
        height, width = (max(2, round(own * side / max(self.size))) for own in self.size)
        return height, width

    def is_intact(self, start_s: float, end_s: float) -> bool:
        """Whether no loss is known in this range. Decoding may still find some."""
        return any(
            first - 1e-3 <= start_s and end_s <= last + 1e-3 for first, last in self.stretches
        )

    def frames_in_turn(
        self, needs: Sequence[Floats], size: Size
    ) -> Iterator[Mapping[float, Frame]]:
        """Yield frames by time for each set of times, reading each once and holding few."""
        times = np.unique(np.concatenate(needs)).tolist()
        stream = zip(times, self.frames_at(times, size), strict=True)
        needed_from = np.minimum.accumulate([need.min() for need in needs][::-1])[::-1]
        held: dict[float, Frame] = {}
        for need, earliest in zip(needs, needed_from, strict=True):
            held = {time: frame for time, frame in held.items() if time >= earliest}
            while need.max() not in held:
                time, held[time] = next(stream)
            yield held

    def require_cameras(self, count: int) -> None:
        if count > self.cameras:
            raise InputError(f"{self.name}: the model needs stereo video, and this has one camera.")

    def require_stated_rate(self) -> None:
        """A clip is judged as it plays, so it may be a time-lapse, but must say how it plays."""
        if self.unknown_speed == "no_rate":
            raise InputError(
                f"{self.path}: {UNKNOWN_SPEEDS['no_rate']}. `roadsight clips --frame-rate` cuts "
                "clips that play at the right speed."
            )

    def window(self, spec: InputSpec, start_s: float) -> Pixels:
        """Return what a model reads of the window that starts at `start_s`, if it is whole."""
        self.require_cameras(spec.cameras)
        frames = self.seen_by(spec).read(np.add(start_s, spec.times_s), spec.size)
        end_s = min(start_s + spec.duration_s, self.duration_s)
        if frames.damaged.any() or not self.is_intact(start_s, end_s):
            raise InputError(f"{self.name}: the window at {start_s:g} s is damaged or has a gap.")
        return frames.pixels[:, : spec.cameras]

    def seen_by(self, spec: InputSpec) -> Recording:
        from roadsight.recordings.framing import Framed  # which is itself a recording

        return Framed(self, spec.size) if spec.framed else self
