"""Building a window's clips at each speed, and arranging them for each condition."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from roadsight.core.model import Pixels
from roadsight.probing.conditions import Condition
from roadsight.probing.footage import Footage, Moment
from roadsight.probing.interpolation.motion import motion_px
from roadsight.probing.interpolation.phase import Between, interpolate

_NEAR_A_FRAME = 0.04
_CAMERAS = {"normal": (0, 1), "swapped": (1, 0), "removed": (0, 0)}


def real_clip(footage: Footage, speed: float, cameras: int) -> Pixels:
    """(time, camera, height, width, 3). A lone camera stands in for both of a stereo pair."""
    clip = np.stack([moment.before.pixels[:cameras] for moment in footage.moments[speed]])
    return clip if clip.shape[1] == cameras else clip.repeat(cameras, axis=1)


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


def draw_shuffle(frames: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """A random order, drawn again while it leans forwards or backwards."""
    while True:
        order = rng.permutation(frames)
        if frames <= 3 or abs(np.corrcoef(order, np.arange(frames))[0, 1]) < 0.25:
            return order


def arrange(
    clips: Mapping[float, Pixels], condition: Condition, shuffle: NDArray[np.intp], out: Pixels
) -> None:
    """Write one stimulus into `out`. Removing stereo gives both cameras the left picture."""
    clip = clips[condition.speed or 1.0]
    frames = len(clip)
    order = {
        "natural": range(frames),
        "reversed": range(frames - 1, -1, -1),
        "shuffled": shuffle.tolist(),
        "frozen": [frames // 2] * frames,
        "frozen_first": [0] * frames,
        "frozen_last": [frames - 1] * frames,
    }[condition.order]
    for place, frame in enumerate(order):
        for camera in range(clip.shape[1]):
            out[place, camera] = clip[frame, _CAMERAS[condition.stereo][camera]]


def _fraction(moment: Moment) -> float:
    gap = moment.after.time_s - moment.before.time_s
    return round((moment.time_s - moment.before.time_s) / gap, 3) if gap > 0 else 0.0
