"""Reading a camera's clock by how its picture's motion follows the GPS speed."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from roadsight.core.errors import InputError
from roadsight.gps.clocks import Reading, camera_time_s, fitting_starts
from roadsight.gps.track import Log, Track
from roadsight.recordings.base import Recording
from roadsight.recordings.flow import picture_motion

_MOST_VIDEOS = 12
_FEWEST_MOMENTS = 10


def supported_reading(
    videos: Sequence[tuple[Path, Recording]], log: Log, track: Track
) -> Reading | None:
    """One camera has one clock, so a few of its videos decide for all."""
    votes: Counter[Reading] = Counter()
    for path, recording in videos[:: -(-len(videos) // _MOST_VIDEOS)]:
        with suppress(InputError):  # a file that cannot be decoded has no vote
            if reading := _best_reading(path, recording, log, track):
                votes[reading] += 1
                if votes[reading] == 2:
                    return reading
    return next(iter(votes)) if len(votes) == 1 else None


def _best_reading(path: Path, recording: Recording, log: Log, track: Track) -> Reading | None:
    camera_s = camera_time_s(path, recording)
    starts_s = {} if camera_s is None else fitting_starts(log, camera_s, recording.duration_s)
    times_s = np.arange(0.5, min(recording.duration_s, 180) - 0.5, 2.0)
    if len(times_s) < _FEWEST_MOMENTS or not starts_s:
        return None
    motion = np.sqrt(picture_motion(recording, times_s).flow)
    agreement = []
    for start_s in starts_s.values():
        speed = track.during(start_s, times_s[-1]).at(times_s).speed_mps
        known = np.isfinite(speed + motion)
        varies = known.sum() >= _FEWEST_MOMENTS and speed[known].std() > 1 and motion[known].std()
        agreement.append(np.corrcoef(np.sqrt(speed[known]), motion[known])[0, 1] if varies else 0)
    *_, second, best = sorted([0.0, *agreement])
    return list(starts_s)[int(np.argmax(agreement))] if best > max(0.7, second + 0.3) else None
