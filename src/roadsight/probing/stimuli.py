"""Building a window's clips at each speed."""

import numpy as np

from roadsight.core.model import Pixels
from roadsight.probing.footage import Footage, Moment, real_clip
from roadsight.probing.interpolation.motion import motion_px
from roadsight.probing.interpolation.phase import Between, interpolate

_NEAR_A_FRAME = 0.04


def changed_clips(footage: Footage, cameras: int, device: str) -> dict[float, Pixels]:
    """The clip at each speed but the natural one. Speeds share the frames that they can."""
    clips = {speed: real_clip(footage, speed, cameras) for speed in footage.moments if speed != 1}
    sources: dict[float, tuple[int, Pixels]] = {}
    places: dict[Between, list[tuple[float, int]]] = {}
    for speed, clip in clips.items():
        for index, moment in enumerate(footage.moments[speed]):
            fraction = _fraction(moment)
            if fraction > 1 - _NEAR_A_FRAME:
                clip[index] = moment.after.pixels[:cameras]
            elif fraction >= _NEAR_A_FRAME:
                first, second = (
                    sources.setdefault(frame.time_s, (len(sources), frame.pixels[:cameras]))[0]
                    for frame in (moment.before, moment.after)
                )
                places.setdefault((first, second, fraction), []).append((speed, index))
    if places:
        by_camera = np.stack([pixels for _, pixels in sources.values()], axis=1)
        wanted = sorted(places)
        made = np.stack([interpolate(one, wanted, device=device) for one in by_camera], axis=1)
        for request, pixels in zip(wanted, made, strict=True):
            for speed, index in places[request]:
                clips[speed][index] = pixels
    return clips


def interpolated_motion_px(footage: Footage) -> float:
    """How far the picture moves across one interpolated gap. NaN if there is none."""
    for moments in footage.moments.values():
        for moment in moments:
            if _NEAR_A_FRAME <= _fraction(moment) <= 1 - _NEAR_A_FRAME:
                return motion_px(moment.before.pixels[0], moment.after.pixels[0])
    return np.nan


def _fraction(moment: Moment) -> float:
    gap = moment.after.time_s - moment.before.time_s
    return round((moment.time_s - moment.before.time_s) / gap, 3) if gap > 0 else 0.0
