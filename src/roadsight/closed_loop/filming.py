"""Videos of a drive from the car's left camera, with its controls and interventions on them."""

from bisect import bisect_right
from collections.abc import Iterator

import cv2
import numpy as np

from roadsight.closed_loop.run import DriveResult
from roadsight.closed_loop.trial import Trial
from roadsight.core.model import Pixels
from roadsight.core.progress import tracked
from roadsight.recordings.writer import encode_video

LONGEST_S, CONDITION_S = 120, 20
_RATE, _SIZE, _BAR = 10, (216, 384), 22
_NOTICE_S = 1.2
_WHITE, _DARK, _ORANGE = (255, 255, 255), (28, 36, 48), (213, 94, 0)


def film(result: DriveResult) -> dict[str, bytes]:
    """The start of the model's drive, and of its drive under each condition."""
    lengths_s = {"model": LONGEST_S} | dict.fromkeys(
        result.metrics.get("conditions", {}), CONDITION_S
    )
    return {
        name: encode_video(_frames(result.trials[name], seconds), frame_rate=_RATE, crf=30)
        for name, seconds in lengths_s.items()
        if result.trials[name].seconds
    }


def _frames(trial: Trial, most_s: float) -> Iterator[Pixels]:
    starts_s = [leg.times_s[0] for leg in trial.legs]
    for time_s in tracked("Filming", np.arange(0, min(trial.seconds, most_s) - 1e-9, 1 / _RATE)):
        number = bisect_right(starts_s, time_s) - 1
        leg = trial.legs[number]
        picture = leg.views(time_s, _SIZE, 1)[0]
        # At the top, because a player's own controls cover the bottom.
        _label(picture, f"{time_s:5.1f} s {leg.car_at(time_s).speed_m_s:5.1f} m/s", 0, _DARK)
        if leg.logged:
            steer = leg.logged[min(bisect_right(leg.times_s, time_s), len(leg.logged)) - 1][0]
            middle, row = _SIZE[1] - 70, _BAR // 2
            tip = middle + round(60 * min(max(steer, -1), 1))
            cv2.line(picture, (middle - 60, row), (middle + 60, row), (110, 120, 134), 1)
            cv2.rectangle(picture, (middle, row - 4), (tip, row + 4), _WHITE, cv2.FILLED)
        if number and time_s - starts_s[number] < _NOTICE_S:
            _label(picture, f"Intervention: it {trial.causes[number - 1]}", _BAR, _ORANGE)
        yield picture


def _label(picture: Pixels, words: str, top: int, colour: tuple[int, int, int]) -> None:
    picture[top : top + _BAR] = colour
    cv2.putText(
        picture, words, (8, top + 16), cv2.FONT_HERSHEY_SIMPLEX, 0.5, _WHITE, 1, cv2.LINE_AA
    )
