"""Logs that are not named like any video, matched to videos by their times."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import combinations
from pathlib import Path

import numpy as np

from roadsight.core.errors import InputError
from roadsight.gps.clocks import fitting_starts
from roadsight.gps.files import read_log
from roadsight.gps.repair import repair
from roadsight.gps.track import Log, earth_points

_OTHER_CAR_M = 200.0
_ZONE_S = 15 * 3600


class Shelf:
    """Reads each log once or twice, though a day's log may serve hundreds of videos."""

    def __init__(self) -> None:
        self.errors: dict[Path, InputError] = {}
        self.read: Callable[[Path], Log] = lru_cache(maxsize=8)(self._read)
        self.merged = lru_cache(maxsize=4)(self._merged)
        self._outline = cache(self._read_outline)

    def covering(self, paths: Sequence[Path], camera_s: float, duration_s: float) -> list[Path]:
        """The logs that were running during a video, in any time zone."""

        def covers(path: Path) -> bool:
            log = self._outline(path)
            if log is None:
                return False
            start_s, (first_s, last_s) = log.on_own_clock(camera_s), log.span_s
            if not first_s - _ZONE_S - duration_s < start_s < last_s + _ZONE_S + duration_s:
                return False
            as_written = log.overlap_s(start_s, duration_s)
            return bool(as_written or fitting_starts(log, camera_s, duration_s))

        return list(filter(covers, paths))

    def _read(self, path: Path) -> Log:
        if path not in self.errors:
            try:
                return read_log(path)
            except InputError as error:
                self.errors[path] = error
        raise self.errors[path]

    def _read_outline(self, path: Path) -> Log | None:
        try:
            log = self.read(path)
        except InputError:
            return None
        ends_s = np.array(log.span_s)
        outline = Log(ends_s, ends_s, ends_s, ends_s, log.clock, log.other_dates_s)
        return outline if log.clock == "epoch" else None

    def _merged(self, paths: tuple[Path, ...]) -> Log:
        logs = {path: self.read(path) for path in paths}
        if len(logs) == 1:
            return logs[paths[0]]
        for first, second in combinations(paths, 2):
            if _disagree(logs[first], logs[second]):
                raise InputError(
                    f"{first} and {second} are in different places at the same time. Name the "
                    "right one with --gps."
                )
        parts: list[np.ndarray] = []
        spans_s: list[tuple[float, float]] = []
        # Two receivers' fixes, mixed, would zigzag.
        for log in sorted(logs.values(), key=lambda log: -np.ptp(log.times_s)):
            fresh = np.ones(len(log.times_s), bool)
            for first_s, last_s in spans_s:
                fresh &= (log.times_s < first_s) | (log.times_s > last_s)
            parts.append(
                np.array([log.times_s, log.latitude, log.longitude, log.speed_mps])[:, fresh]
            )
            spans_s.append(log.span_s)
        times_s, latitude, longitude, speed = np.hstack(parts)
        aheads_s = {log.utc_ahead_s for log in logs.values()}
        return Log(
            times_s,
            latitude,
            longitude,
            speed,
            "epoch",
            utc_ahead_s=aheads_s.pop() if len(aheads_s) == 1 else None,
            spans_s=tuple(sorted(spans_s)),
            notice=" ".join(log.notice for log in logs.values() if log.notice),
        )


def _disagree(first: Log, second: Log) -> bool:
    starts_s, ends_s = zip(first.span_s, second.span_s, strict=True)
    if max(starts_s) >= min(ends_s):
        return False
    times_s = np.linspace(max(starts_s), min(ends_s), 21)
    places = [earth_points(*one.at(times_s)[:2]) for one in map(repair, (first, second)) if one]
    apart_m = np.linalg.norm(places[0] - places[-1], axis=-1) if places else np.zeros(1)
    return bool((apart_m > _OTHER_CAR_M).sum() > (apart_m <= _OTHER_CAR_M).sum())
