"""Reading the frames that a window needs at each speed, in one pass over its recording."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from roadsight.core.errors import InputError
from roadsight.core.model import Floats, InputSpec, Pixels
from roadsight.probing.windows import Window
from roadsight.recordings.base import Frame, Recording
from roadsight.recordings.blank import is_black


@dataclass(frozen=True)
class Moment:
    """An instant, and the frames on either side of it. They are one frame if it is used as is."""

    time_s: float
    before: Frame
    after: Frame


@dataclass(frozen=True)
class Footage:
    window: Window
    moments: Mapping[float, Sequence[Moment]]
    """For each speed that the recording has room for."""

    @property
    def is_sound(self) -> bool:
        """Whether no frame is damaged or black, as those of a camera that is starting up are."""
        frames = {
            id(frame): frame
            for moments in self.moments.values()
            for moment in moments
            for frame in (moment.before, moment.after)
        }
        return not any(one.damaged or is_black(one.pixels[0]) for one in frames.values())

    def require_finite(self, outputs: Floats, recordings: Sequence[Recording]) -> None:
        if not np.isfinite(outputs).all():
            raise InputError(
                f"{recordings[self.window.recording].name}: the model's output is not a finite "
                f"number for the window at {self.window.start_s:.2f} s, or for a changed copy."
            )


def real_clip(footage: Footage, speed: float, cameras: int) -> Pixels:
    """(time, camera, height, width, 3). A lone camera stands in for both of a stereo pair."""
    clip = np.stack([moment.before.pixels[:cameras] for moment in footage.moments[speed]])
    return clip if clip.shape[1] == cameras else clip.repeat(cameras, axis=1)


def moments_at_speed(spec: InputSpec, speed: float) -> Floats:
    """Stretch time about the middle frame, so that the scene stays as like itself as it can."""
    times = np.array(spec.times_s)
    middle = times[len(times) // 2]
    return middle + speed * (times - middle)


def read_footage(
    recordings: Sequence[Recording],
    windows: Sequence[Window],
    spec: InputSpec,
    speeds: Sequence[float],
    *,
    interpolate: bool,
) -> Iterator[Footage]:
    """Yield windows in order of time. A frame is read once, and held only while it is needed."""
    in_time = sorted(windows, key=lambda window: (window.recording, window.start_s))
    for number, group in groupby(in_time, lambda window: window.recording):
        recording, own = recordings[number], list(group)
        plans = [_plan(one, spec, speeds, recording.frame_rate, interpolate) for one in own]
        needs = [np.concatenate([rows[:, 1:].ravel() for rows in plan.values()]) for plan in plans]
        frames = recording.frames_in_turn(needs, spec.size)
        for window, plan, held in zip(own, plans, frames, strict=True):
            moments = {
                speed: [Moment(time, held[before], held[after]) for time, before, after in rows]
                for speed, rows in plan.items()
            }
            yield Footage(window, moments)


def _plan(
    window: Window, spec: InputSpec, speeds: Sequence[float], frame_rate: float, interpolate: bool
) -> dict[float, Floats]:
    """For each speed that fits, rows of an instant and the two times to read for it."""
    start, end = window.stretch
    plan = {}
    for speed in speeds:
        times = window.start_s + moments_at_speed(spec, speed)
        if speed > 1 and not start - 1e-6 <= times[0] <= times[-1] < end - 0.5 / frame_rate:
            continue
        before = after = times
        if speed < 1 and interpolate:
            place = np.round((times - start) * frame_rate, 3)
            before = start + np.floor(place) / frame_rate
            after = np.minimum(start + np.ceil(place) / frame_rate, end - 1 / frame_rate)
        plan[speed] = np.round(np.stack([times, before, after], axis=1), 6)
    return plan
