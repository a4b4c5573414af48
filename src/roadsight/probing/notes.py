"""What a probe says about its own windows, omissions and weak points."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from roadsight.core.errors import name_some
from roadsight.probing.battery import Battery
from roadsight.probing.conditions import SWAPPED, Condition
from roadsight.probing.interpolation.motion import MOTION_LIMIT_SHARE
from roadsight.probing.selection import SELECTED, UNSELECTED, Selection
from roadsight.probing.windows import Window

_SHARE_PAST_LIMIT = 0.1
_SHARE_POORLY_PREDICTED = 0.25


def describe_selection(
    battery: Battery, selection: Selection, sets: Mapping[str, Sequence[Window]]
) -> str:
    kept = f"Kept {len(battery.trials)} windows of {len(selection.orders[UNSELECTED])} candidates"
    if SELECTED in sets:
        merits = "steady controls" + " and good predictions" * bool(selection.judged_by)
        parts = [f"{len(sets[SELECTED])} selected for {merits}"]
        parts += [f"{len(sets[UNSELECTED])} unselected"]
        if shared := len(set(sets[SELECTED]) & set(sets[UNSELECTED])):
            parts += [f"{shared} in both sets"]
    elif any(window.future for window in sets[UNSELECTED]):
        parts = ["too few have their future controls logged to select among them"]
    else:
        parts = ["no controls are logged"]
    if unsound := len(battery.tried) - len(battery.trials):
        parts += [f"{unsound} passed over as damaged or black"]
    return f"{kept} ({'; '.join(parts)})."


def prediction_cautions(selection: Selection, selected: Sequence[Window]) -> list[str]:
    cautions = [
        f"The model does not predict the logged {name} ({accuracy}), so that verdict says what "
        "the output reacts to, and nothing about driving."
        for name, accuracy in selection.accuracy.items()
        if not accuracy.is_learned
    ]
    poor = sum(window in selection.poorly_predicted for window in selected)
    if poor > _SHARE_POORLY_PREDICTED * len(selected):
        cautions.append(
            f"{poor} of the {len(selected)} selected windows are poorly predicted. They were the "
            "best of their labels, and are kept so that the labels stay balanced."
        )
    return cautions


def explain_not_run(planned: Sequence[Condition], ran: Sequence[Condition]) -> list[str]:
    speeds = sorted({one.speed for one in planned} - {one.speed for one in ran})
    notes = [f"{speed:g}x speed: the recordings have too few frames for it." for speed in speeds]
    if SWAPPED in planned and SWAPPED not in ran:
        notes.append("Stereo: the footage has one camera.")
    return notes


def list_cautions(battery: Battery, windows: pd.DataFrame) -> list[str]:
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
    return cautions
