"""What a probe says about its own windows, omissions and weak points."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from roadsight.core.errors import name_some
from roadsight.probing.battery import Battery
from roadsight.probing.conditions import (
    SWAPPED,
    Condition,
)
from roadsight.probing.interpolation.motion import MOTION_LIMIT_SHARE
from roadsight.probing.windows import (
    Window,
)

_SHARE_PAST_LIMIT = 0.1


def describe_selection(battery: Battery, found: Sequence[Window], steady: int) -> str:
    kept = f"Kept {len(battery.trials)} windows of {len(found)} candidates"
    logged = any(window.future for window in found)
    parts = [f"{steady} have the steadiest controls" if logged else "no controls are logged"]
    parts += [f"{count} passed over as {why}" for why, count in battery.dropped.items()]
    return f"{kept} ({'; '.join(parts)})."


def explain_not_run(planned: Sequence[Condition], ran: Sequence[Condition]) -> list[str]:
    speeds = sorted({one.speed for one in planned} - {one.speed for one in ran})
    notes = [f"{speed:g}x speed: the recordings have too few frames for it." for speed in speeds]
    if SWAPPED in planned and SWAPPED not in ran:
        notes.append("Stereo: the footage has one camera.")
    return notes


def list_cautions(battery: Battery, windows: pd.DataFrame, unsteady: bool) -> list[str]:
    cautions = []
    motion = windows["motion_px"].dropna()
    limit = MOTION_LIMIT_SHARE * min(battery.model.spec.size)
    if len(motion) and (past := (motion > limit).mean()) > _SHARE_PAST_LIMIT:
        cautions.append(
            f"In {past:.0%} of windows the picture moves over {limit:.0f} pixels between "
            f"frames (median {motion.median():.1f}), which is past what interpolation can follow. "
            "Their slowed clips hold ghosts; footage with a higher frame rate avoids that."
        )
    mono = [one.name for one in battery.recordings if one.cameras < battery.model.spec.cameras]
    if mono:
        cautions.append(
            f"{name_some(mono)}: the model reads two cameras and this has one, so both were given "
            "the same picture."
        )
    shortest_s = np.diff(battery.model.spec.times_s).min(initial=np.inf)
    if slow := [one.name for one in battery.recordings if one.frame_rate * shortest_s < 0.9]:
        cautions.append(
            f"{name_some(slow)}: the model reads frames {shortest_s:.3g} s apart, and the frame "
            "rate is too low for that, so its clips repeat frames."
        )
    if unsteady:
        cautions.append("Too few windows have steady controls, so unsteady ones were used too.")
    if not battery.needs_prediction:
        cautions.append(
            "The model predicts too few windows well, so poorly predicted ones were used too."
        )
    return cautions
