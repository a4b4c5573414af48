"""Reading an output's slopes as a verdict in plain words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from roadsight.inspection.probe.conditions import (
    ALL_FROZEN,
    REMOVED,
    REVERSED,
    SHUFFLED,
    SWAPPED,
    UNCHANGED,
    Condition,
    nearest_speeds,
)

FLOW, VARIANCE, STEREO = "optical flow", "variance over time", "stereo"
APPEARANCE, MIXED, INCONCLUSIVE = "appearance", "appearance and motion", "inconclusive"


@dataclass(frozen=True)
class Verdict:
    output: str
    rests_on: str
    """One of the names above; stereo may be joined to a kind of motion by "and"."""
    reason: str
    evidence: tuple[str, ...] = ()


class _Fit(NamedTuple):
    slope: float
    ci_low: float
    ci_high: float
    r: float
    spread: float
    shift: float

    @property
    def survives(self) -> bool:
        return self.ci_low > 0.5 and self.r > 0.6

    @property
    def is_lost(self) -> bool:
        return self.ci_high < 0.5

    @property
    def is_same(self) -> bool:
        return self.ci_low > 0.7 and self.r > 0.8 and self.spread > 0.85 and abs(self.shift) < 0.5


def judge(output: str, slopes: pd.DataFrame) -> Verdict:
    """Judge one output from a table made by `fit_slopes`."""
    fits = {
        Condition(row["speed"], row["order"], row["stereo"]): _Fit(*(row[k] for k in _Fit._fields))
        for row in slopes[slopes["output"] == output].to_dict("records")
    }
    if np.isnan(fits[UNCHANGED].slope):
        return Verdict(output, INCONCLUSIVE, "It has the same value in every window.")
    frozen = max((one for one in ALL_FROZEN if one in fits), key=lambda c: fits[c].r, default=None)
    shown = [frozen, *nearest_speeds(list(fits)), REVERSED, SHUFFLED, SWAPPED, REMOVED]
    evidence = tuple(_describe(one, fits[one]) for one in shown if one in fits)
    if np.isnan(fits[UNCHANGED].ci_low):
        reason = "The windows come from too few separate moments. Give more, or longer, footage."
        return Verdict(output, INCONCLUSIVE, reason, evidence)

    cue, reason = _motion_cue(fits, frozen)
    stereo = [fits[one] for one in (SWAPPED, REMOVED) if one in fits]
    if any(fit.is_lost for fit in stereo):
        if cue in (APPEARANCE, INCONCLUSIVE):
            reason = "It needs no motion." if cue == APPEARANCE else "Motion's part is unclear."
            cue = STEREO
        else:
            cue = f"{cue} and {STEREO}"
        reason += " Swapping the cameras or removing their disparity destroys it."
    elif stereo and all(fit.survives for fit in stereo):
        size = "little" if all(fit.is_same for fit in stereo) else "in part"
        reason += f" Stereo matters {size}."
    elif stereo:
        cue = INCONCLUSIVE if cue == APPEARANCE else cue
        reason += " Whether it needs stereo is unclear."
    return Verdict(output, cue, reason, evidence)


def _motion_cue(fits: Mapping[Condition, _Fit], frozen: Condition | None) -> tuple[str, str]:
    if frozen is None:
        return APPEARANCE, "The model reads one frame, so it cannot see motion."
    still, backwards, shuffled = fits[frozen], fits[REVERSED], fits.get(SHUFFLED)
    if still.is_same:
        return APPEARANCE, "One frozen frame gives nearly the same output, so it needs no motion."
    # Every change also shows the model other frames, which lowers the slopes of a model that
    # reads appearance. Only a loss of spread, a shift or a flipped sign points to motion.
    flips = backwards.ci_high < -0.3 and backwards.r < -0.6
    if not (flips or still.spread < 0.85 or abs(still.shift) >= 0.5):
        return INCONCLUSIVE, "Frozen frames give other values, but ones that vary as much."
    if flips:
        return FLOW, "Playing the clip backwards reverses it, so it reads the direction of motion."
    if still.ci_low > 0.25 and still.r > 0.5:
        return MIXED, "A frozen frame keeps part of it, and the rest needs motion."
    if still.is_lost:
        if backwards.is_lost and any(fits[one].r > 0.6 for one in nearest_speeds(list(fits))):
            return FLOW, "Freezing the clip destroys it, and so does playing it backwards."
        if backwards.survives and shuffled is None:
            return VARIANCE, (
                "It needs change between frames, in either direction. With so few frames, that "
                "cannot be told from the size of the flow."
            )
        if backwards.survives and shuffled and shuffled.survives:
            return VARIANCE, "It needs change between frames, but not their order."
        if backwards.survives and shuffled and shuffled.is_lost:
            return FLOW, "It needs smooth motion, and reads its size but not its direction."
        return INCONCLUSIVE, "It needs motion, but the changes of order do not show which kind."
    return INCONCLUSIVE, "The intervals allow both appearance and motion. Give more footage."


def _describe(condition: Condition, fit: _Fit) -> str:
    interval = f" ({fit.ci_low:.2f} to {fit.ci_high:.2f})" if np.isfinite(fit.ci_low) else ""
    shift = f", mean moved by {fit.shift:+.1f} SD" if abs(fit.shift) >= 0.5 else ""
    return f"{condition}: slope {fit.slope:.2f}{interval}, r {fit.r:.2f}{shift}"
