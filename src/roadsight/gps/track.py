"""A log as a receiver wrote it, and a repaired track that can be read at any moment."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from roadsight.core.model import Floats

EARTH_RADIUS_M = 6_371_000.0
DAY_S = 86_400.0
MPH_MPS = 0.44704
KNOT_MPS = 1852 / 3600
_LONGEST_BRIDGED_GAP_S = 10.0
_PARKED_DRIFT_M = 15.0
_TOP_SPEED_MPS = 100.0
_POSITION_NOISE_M = 30.0
_REACH_S = 3.0
"""A speed or a heading is taken from positions at most this far away in time."""
_COLUMNS = ("times_s", "latitude", "longitude", "speed_mps")

Clock = Literal["video", "playback", "frames", "epoch", "time of day"]
"""`video` counts real seconds from the first frame, and `playback` the file's own."""


@dataclass(frozen=True, eq=False)
class Log:
    """Records in file order. One without a fix has NaN for its position."""

    times_s: Floats
    latitude: Floats
    longitude: Floats
    speed_mps: Floats
    clock: Clock
    """What `times_s` counts."""
    other_dates_s: tuple[float, ...] = ()
    """How much later the log is if its date, such as 01/02/2024, is read in another order."""
    utc_ahead_s: float | None = None
    """What makes UTC of its times, if that is known."""
    of_one_video: bool = False
    """Whether the camera wrote it during this video alone."""
    pace: float = 1.0
    """The seconds of UTC for each of `playback`."""
    video_start_s: float | None = None
    """Where a second column, of seconds into the video, puts the first frame."""
    spans_s: tuple[tuple[float, float], ...] = ()
    """The first and last time of each log, if several were merged."""
    notice: str = ""

    @cached_property
    def span_s(self) -> tuple[float, float]:
        return float(self.times_s.min()), float(self.times_s.max())

    @property
    def step_s(self) -> float:
        """The usual time between records, or a second if they are closer."""
        return float(max(1.0, np.median(np.diff(self.times_s)) if len(self.times_s) > 1 else 0))

    def overlap_s(self, start_s: float, duration_s: float) -> float:
        """How much of this stretch the log was running for."""
        ends_s = self.spans_s or [self.span_s]
        shares_s = (min(last, start_s + duration_s) - max(first, start_s) for first, last in ends_s)
        return sum(max(0.0, share_s) for share_s in shares_s)

    def on_own_clock(self, camera_s: float) -> float:
        """A camera's time, less the date if the log has none or may be read with another."""
        middle_s = sum(self.span_s) / 2
        if self.clock == "time of day":
            return camera_s - DAY_S * round((camera_s - middle_s) / DAY_S)
        readings = (camera_s - shift_s for shift_s in (0, *self.other_dates_s))
        return min(readings, key=lambda moment_s: abs(moment_s - middle_s))

    def as_plain(self) -> dict[str, Any]:
        """For JSON."""
        values = {one.name: getattr(self, one.name) for one in fields(self)}
        return values | {name: values[name].tolist() for name in _COLUMNS}

    @classmethod
    def from_plain(cls, values: dict[str, Any]) -> Log:
        columns: dict[str, Any] = {name: np.array(values[name], float) for name in _COLUMNS}
        return cls(**values | columns)


class Fixes(NamedTuple):
    latitude: Floats
    longitude: Floats
    speed_mps: Floats


@dataclass(frozen=True, eq=False)
class Track:
    """Fixes at strictly ascending times. A speed that the receiver did not give is NaN."""

    times_s: Floats
    latitude: Floats
    longitude: Floats
    speed_mps: Floats

    @property
    def columns(self) -> Floats:
        return np.array([self.times_s, self.latitude, self.longitude, self.speed_mps])

    def during(self, start_s: float, duration_s: float) -> Track:
        """The fixes that decide this stretch, timed from its start. A day's log has far more."""
        ends = [start_s - _REACH_S, start_s + duration_s + _REACH_S]
        first, last = np.searchsorted(self.times_s, ends)
        near = slice(max(first - 1, 0), last + 1)
        values = (column[near] for column in (self.latitude, self.longitude, self.speed_mps))
        return Track(self.times_s[near] - start_s, *values)

    def at(self, times_s: Floats) -> Fixes:
        """Interpolate position and speed. All three are NaN where there is no fix."""
        times = np.asarray(times_s, float)
        first, last = self._run_around(times)
        latitude, longitude = self._position(np.clip(times, first, last))
        before, after = np.clip(times - 1, first, last), np.clip(times + 1, first, last)
        moved = earth_points(*self._position(after)) - earth_points(*self._position(before))
        with np.errstate(invalid="ignore"):
            derived = np.linalg.norm(moved, axis=-1) / (after - before)
        logged = np.interp(np.clip(times, first, last), self.times_s, self.speed_mps)
        values = latitude, longitude, np.where(np.isnan(logged), derived, logged)
        # NumPy interpolates a single fix to any time, even NaN.
        return Fixes(*np.where(np.isnan(first), np.nan, values))

    def turn_rate(self, times_s: Floats) -> Floats:
        """Degrees a second, positive to the right. Zero when too slow to have a heading."""
        before, now, after = (self.at(times_s + step) for step in (-1.0, 0.0, 1.0))
        arriving, leaving = _step_m(before, now), _step_m(now, after)
        turned = np.degrees(np.angle(leaving * arriving.conj()))
        return np.where(np.minimum(abs(arriving), abs(leaving)) < 1.5, 0.0, turned)

    def _position(self, times: Floats) -> tuple[Floats, Floats]:
        longitude = np.interp(times, self.times_s, np.unwrap(self.longitude, period=360))
        return np.interp(times, self.times_s, self.latitude), wrap_longitude(longitude)

    def _run_around(self, times: Floats) -> tuple[Floats, Floats]:
        """The first and last time of the unbroken run of fixes that holds each time, or NaN."""
        gaps, steps = np.diff(self.times_s), step_lengths_m(self.latitude, self.longitude)
        # Loggers that save space write nothing while parked.
        lost = (gaps > _LONGEST_BRIDGED_GAP_S) & (steps > _PARKED_DRIFT_M)
        breaks = np.flatnonzero(lost | is_jump(steps, gaps))
        firsts, lasts = self.times_s[np.r_[0, breaks + 1]], self.times_s[np.r_[breaks, -1]]
        run = np.searchsorted((lasts[:-1] + firsts[1:]) / 2, times)
        # A log at 1 Hz ends up to a second before its video does.
        held = (times >= firsts[run] - 1) & (times <= lasts[run] + 1)
        return np.where(held, firsts[run], np.nan), np.where(held, lasts[run], np.nan)


def earth_points(latitude: Floats, longitude: Floats) -> Floats:
    """Metres from the Earth's centre, so that short distances are Euclidean anywhere."""
    north, east = np.radians(latitude), np.radians(longitude)
    axes = [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
    return EARTH_RADIUS_M * np.stack(axes, axis=-1)


def step_lengths_m(latitude: Floats, longitude: Floats) -> Floats:
    return np.linalg.norm(np.diff(earth_points(latitude, longitude), axis=0), axis=-1)


def is_jump(steps_m: Floats, gaps_s: Floats) -> np.ndarray:
    return steps_m > _TOP_SPEED_MPS * gaps_s + _POSITION_NOISE_M


def wrap_longitude(degrees: Floats) -> Floats:
    return degrees - 360 * np.round(degrees / 360)


def _step_m(start: Fixes, end: Fixes) -> np.ndarray:
    """North as the real part and east as the imaginary part, so the angle is a bearing."""
    east = wrap_longitude(end.longitude - start.longitude) * np.cos(np.radians(start.latitude))
    return (end.latitude - start.latitude + 1j * east) * np.radians(EARTH_RADIUS_M)
