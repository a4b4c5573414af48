"""Each video's GPS track, on the video's clock."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from roadsight.core.arguments import as_list
from roadsight.core.errors import InputError, name_some, warn
from roadsight.core.storage import PathLike
from roadsight.gps.card_log import read_card_log
from roadsight.gps.clocks import Reading, camera_time_s, video_start
from roadsight.gps.daily import Shelf
from roadsight.gps.embedded.read import embedded_log
from roadsight.gps.pairing import LogFinder
from roadsight.gps.picture_match import supported_reading
from roadsight.gps.repair import repair
from roadsight.gps.time_lapse import time_lapse_pace
from roadsight.gps.track import Log, Track
from roadsight.recordings.base import UNKNOWN_SPEEDS, Recording
from roadsight.recordings.camera_names import camera_of

GpsPaths = PathLike | Sequence[PathLike] | None
Videos = Sequence[tuple[Path, Recording]]

_NO_FIX = "the GPS has no fix during the video, so it is not used."


@dataclass(frozen=True)
class Placement:
    """What GPS says of one video."""

    track: Track | None = None
    """Timed from the first frame."""
    utc_s: float | None = None
    """Of the first frame."""
    pace: float = 1.0
    """Over 1 for a time-lapse: the real seconds for each of the video's. It then has no track."""
    notice: str = ""


class _Candidate(NamedTuple):
    paths: tuple[Path, ...]
    """Empty for GPS inside the video."""
    log: Callable[[], Log | None]
    shared: bool = False


class GpsLogs:
    """The GPS of a set of videos.

    `gps` names logs or folders of logs. Without it, a log named like a video, embedded in it, or
    running at its time is used. `offset_s` is how far a log's clock is ahead of its video's.
    `roots` are the folders in which the videos were found.
    """

    def __init__(
        self,
        gps: GpsPaths,
        videos: Sequence[PathLike],
        offset_s: float | None = None,
        roots: Sequence[Path] = (),
    ) -> None:
        if offset_s is not None and not math.isfinite(offset_s):
            raise InputError(f"the GPS offset {offset_s} is not a number of seconds.")
        self._given, self._offset_s = list(map(Path, as_list(gps))), offset_s
        self._find = LogFinder(self._given, list(map(Path, videos)), roots)
        self._shelf, self._repair = Shelf(), lru_cache(maxsize=2)(repair)
        self._card = cache(partial(read_card_log, stems={Path(one).stem for one in videos}))
        self._used: set[Path] = set()
        self._reasons: dict[Path, str] = {}
        self._row_notices: dict[str, None] = {}

    def tracks(self, recordings: Mapping[Path, Recording]) -> dict[Path, Track | None]:
        """Return each video's track, timed from its first frame, or None if it has no GPS.

        A video that its GPS shows to be a time-lapse is left out.
        """
        # A log that nobody named must not stop the work.
        failed = None if self._given else lambda error: warn(f"GPS is left out. {error}")
        placed = self.place(recordings, lambda video: embedded_log(recordings[video]), failed)
        for video in (video for video in placed if placed[video].pace > 1):
            rate = recordings[video].frame_rate / placed[video].pace
            warn(
                f"{video}: its GPS shows that this is a time-lapse, so it is left out. "
                f"--frame-rate {rate:.4g} reads it in real time."
            )
        return {video: one.track for video, one in placed.items() if one.pace <= 1}

    def place(
        self,
        recordings: Mapping[Path, Recording],
        embedded: Callable[[Path], Log | None],
        failed: Callable[[InputError], None] | None = None,
        notify: Callable[[str], None] = warn,
    ) -> dict[Path, Placement]:
        """A log that cannot be read or aligned is an `InputError`, which `failed` may take."""
        placed = dict.fromkeys(recordings, Placement())
        notices: dict[str, list[Path]] = defaultdict(list)
        cameras: dict[object, list[tuple[Path, Recording]]] = defaultdict(list)
        for video, recording in recordings.items():
            cameras[camera_of(video)].append((video, recording))
        for camera in cameras.values():
            judge_all = lru_cache(maxsize=4)(partial(supported_reading, camera))
            for video, recording in camera:
                candidates = self._candidates(video, recording, partial(embedded, video))
                align = partial(self._align, video, recording, camera, judge_all)
                placed[video], error = self._first_that_fits(candidates, align)
                notices[placed[video].notice].append(video)
                if error and failed:
                    failed(error)
                elif error:
                    raise error
        for notice in self._row_notices:
            notify(notice)
        for notice in filter(None, notices):
            notify(f"{name_some(notices[notice], 3)}: {notice}")
        return placed

    def own_start_s(self, video: Path, embedded: Log | None) -> float | None:
        """When the log that is this video's alone begins, in UTC."""
        if (log := embedded or self.own_log(video)) and log.utc_ahead_s is not None:
            return log.utc_ahead_s + (log.span_s[0] if log.clock == "epoch" else 0)
        return None

    def own_log(self, video: Path) -> Log | None:
        """The log file that is this video's alone, if it can be read."""
        found = self._find.given_for(video), self._find.beside(video)
        own = (log for log, shared in found if log and not shared)
        with suppress(InputError):
            return next(map(self._shelf.read, own), None)
        return None

    def unusable(self) -> dict[Path, str]:
        """Why each log or folder that the user named was of no use, once videos are placed."""
        reasons = self._reasons | {path: str(why) for path, why in self._shelf.errors.items()}
        used = self._used | {path.parent for path in self._used}
        # Of many daily logs, some will be of other days.
        any_used = not used.isdisjoint(self._given)
        return {
            path: reasons.get(path, f"{path}: no log here fits the name or the time of any video.")
            for path in self._given
            if path not in used and (path in reasons or not any_used)
        }

    def _candidates(
        self, video: Path, recording: Recording, embedded: Callable[[], Log | None]
    ) -> Iterator[_Candidate]:
        """What the user gave comes first, and a match by time alone last."""
        find, shelf = self._find, self._shelf
        camera_s = camera_time_s(video, recording)

        def by_time(paths: Sequence[Path]) -> Iterator[_Candidate]:
            if camera_s is not None:
                start_s = camera_s + (self._offset_s or 0)
                if covering := tuple(shelf.covering(paths, start_s, recording.duration_s)):
                    yield _Candidate(covering, partial(shelf.merged, covering), shared=True)

        def on_cards(paths: Sequence[Path]) -> Iterator[_Candidate]:
            for card in paths:
                yield _Candidate((card,), lambda card=card: self._card(card).get(video.stem))  # type: ignore[misc]

        path, shared = find.given_for(video)
        if path:
            yield _Candidate((path,), partial(shelf.read, path), shared)
        yield from on_cards(find.given_cards)
        yield from by_time([other for other in find.given_unnamed if other != path])
        if path is None:
            path, shared = find.beside(video)
            if path:
                yield _Candidate((path,), partial(shelf.read, path), shared)
        yield _Candidate((), embedded)
        yield from on_cards(find.cards_near(video))
        if not self._given:
            yield from by_time(find.unnamed_near(video))

    def _first_that_fits(
        self, candidates: Iterator[_Candidate], align: Callable[[_Candidate, Log], Placement]
    ) -> tuple[Placement, InputError | None]:
        first_error, notice = None, ""
        for candidate in candidates:
            try:
                if (log := candidate.log()) is None:
                    continue
                placement = align(candidate, log)
            except InputError as error:
                first_error, why = first_error or error, str(error)
            else:
                if placement.track or placement.pace > 1:
                    self._used.update(candidate.paths)
                    self._row_notices.update({log.notice: None} if log.notice else {})
                    return placement, None
                notice, why = _NO_FIX, f"{name_some(candidate.paths)}: {_NO_FIX}"
            if len(candidate.paths) == 1 and not candidate.shared:
                self._reasons[candidate.paths[0]] = why
            elif len(self._given) == 1:
                self._reasons.setdefault(self._given[0], why)
        if self._given and not (first_error or notice):
            notice = "no GPS log is named like the video, or was running at its time."
        return Placement(notice=notice), first_error

    def _align(
        self,
        video: Path,
        recording: Recording,
        camera: Videos,
        judge_all: Callable[[Log, Track], Reading | None],
        candidate: _Candidate,
        log: Log,
    ) -> Placement:
        camera_s, shared = camera_time_s(video, recording), candidate.shared
        if not (shared or recording.pace) and (self._offset_s is None or not candidate.paths):
            pace = time_lapse_pace(log, video, recording, camera_s)
            if pace > 1:
                return Placement(pace=pace)
        if log.clock in ("frames", "playback"):
            unit_s = 1 / recording.frame_rate if log.clock == "frames" else recording.pace or 1.0
            log = replace(log, times_s=log.times_s * unit_s, clock="video")
        if (track := self._repair(log)) is None:
            return Placement()
        judge = judge_all if shared else partial(supported_reading, [(video, recording)])
        start = video_start(
            log,
            duration_s=recording.duration_s,
            camera_s=camera_s,
            offset_s=self._offset_s,
            shared=shared,
            judge=partial(judge, log, track),
            fits_others=partial(_any_as_written, log, camera),
            names=f"{video} and {name_some(candidate.paths) or 'its embedded GPS'}",
        )
        aligned = track.during(start.time_s, recording.duration_s)
        if not np.isfinite(aligned.at(np.arange(0, recording.duration_s, 0.5)).latitude).any():
            return Placement()
        utc_s = None
        if log.utc_ahead_s is not None and (camera_s or not log.other_dates_s):
            other_date_s = camera_s - log.on_own_clock(camera_s) if camera_s else 0.0
            utc_s = start.time_s + log.utc_ahead_s + other_date_s
        return Placement(aligned, utc_s, notice=start.notice)


def require_real_time(recording: Recording) -> None:
    """Refuse footage that states no rate, or that its name, tags or own GPS show to be sped up."""
    speed, video = recording.unknown_speed, recording.path
    if video and not (speed or recording.pace):
        log = GpsLogs(None, [video]).own_log(video) or embedded_log(recording)
        if log and time_lapse_pace(log, video, recording, camera_time_s(video, recording)) > 1:
            speed = "time_lapse"
    if why := UNKNOWN_SPEEDS.get(speed):
        raise InputError(f"{recording.name}: {why}. Give the rate it was taken at as --frame-rate.")


def _any_as_written(log: Log, videos: Videos) -> bool:
    starts = ((camera_time_s(path, recording), recording.duration_s) for path, recording in videos)
    return any(
        log.overlap_s(log.on_own_clock(start_s), duration_s) > duration_s / 2
        for start_s, duration_s in starts
        if start_s is not None
    )
