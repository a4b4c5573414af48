"""When the car is moving and when it is turning, from GPS or else from the picture."""

import numpy as np
import pandas as pd

from roadsight.core.model import Floats
from roadsight.gps.track import MPH_MPS, Track
from roadsight.recordings.base import Recording
from roadsight.recordings.flow import picture_motion

STEP_S = 0.5
# Picture widths a second for each mile an hour, in a street. Open roads give less.
_FLOW_PER_MPH = 0.004
_TURNING_DEGREES_PER_S = 5.0
_SMALLEST_TURN_DEGREES = 35.0


def describe_driving(
    recording: Recording, track: Track | None, *, min_speed_mph: float, need_turns: bool
) -> pd.DataFrame:
    """Return `start_s,end_s,manoeuvre` for each half second in which the car is fast enough."""
    starts = STEP_S * np.arange(max(1, recording.duration_s // STEP_S))
    middles = starts + STEP_S / 2
    speed_mph, turn_rate = np.full((2, len(starts)), np.nan)
    if track:
        speed_mph, turn_rate = track.at(middles).speed_mps / MPH_MPS, track.turn_rate(middles)
    lost = np.isnan(speed_mph)
    if not (min_speed_mph or need_turns):
        speed_mph[:] = 0
    elif lost.any():
        motion = picture_motion(recording, middles[lost])
        speed_mph[lost] = _steadied(motion.flow) / _FLOW_PER_MPH
        turn_rate[lost] = _steadied(motion.turn_rate)
    steps = pd.DataFrame(
        {
            "start_s": starts,
            "end_s": [*starts[1:], recording.duration_s],
            "manoeuvre": manoeuvres(turn_rate),
        }
    )
    return steps[speed_mph >= min_speed_mph]


def manoeuvres(turn_rate: Floats) -> np.ndarray:
    """Name each step `left`, `right` or `none`. A bend or a lane change is no turn."""
    rate = np.nan_to_num(turn_rate)
    side = np.sign(rate) * (abs(rate) >= _TURNING_DEGREES_PER_S)
    run = np.cumsum(np.diff(side, prepend=0) != 0)
    turned = np.bincount(run, rate * abs(side) * STEP_S)[run]
    return np.where(
        abs(turned) < _SMALLEST_TURN_DEGREES, "none", np.where(turned > 0, "right", "left")
    )


def _steadied(values: Floats) -> Floats:
    """One bump or repeated frame should not end a sequence. A blank picture stays NaN."""
    median = pd.Series(values).rolling(3, center=True, min_periods=1).median()
    return np.where(np.isnan(values), np.nan, median)
