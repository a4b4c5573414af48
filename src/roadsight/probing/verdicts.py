"""Reading an output's slopes as a verdict in plain words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from roadsight.probing.conditions import (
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
    if REMOVED not in fits:
        return Verdict(output, cue, reason, evidence)
    removed, swapped = fits[REMOVED], fits[SWAPPED]
    if removed.is_same and swapped.is_same:
        reason += " Stereo matters little."
    elif removed.survives:
        change = (
            "removing it changes its values"
            if swapped.is_same
            else "swapping the cameras disturbs it"
        )
        reason += f" It does not depend on disparity, though {change}."
    elif not (removed.is_lost or swapped.is_lost):
        cue = INCONCLUSIVE if cue == APPEARANCE else cue
        reason += " Whether it needs stereo is unclear."
    else:
        if cue in (APPEARANCE, INCONCLUSIVE):
            reason = "It needs no motion." if cue == APPEARANCE else "Motion's part is unclear."
            cue = STEREO
        else:
            cue = f"{cue} and {STEREO}"
        reason += " It is lost when the disparity is removed or reversed."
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
        slowed = [fits[one] for one in nearest_speeds(list(fits)) if one.speed <= 0.5]
        if backwards.survives and any(fit.is_same for fit in slowed):
            return MIXED, (
                "Freezing the clip destroys it, but slowing it down changes little. It needs the "
                "scene to move, and its value then follows the scene more than the speed."
            )
        if backwards.survives and (found := _cue_without_direction(still, shuffled)):
            return found
        return INCONCLUSIVE, "It needs motion, but the changes of order do not show which kind."
    return INCONCLUSIVE, "The intervals allow both appearance and motion. Give more footage."


def _cue_without_direction(still: _Fit, shuffled: _Fit | None) -> tuple[str, str] | None:
    if shuffled is None:
        return VARIANCE, (
            "It needs change between frames, in either direction. With so few frames, that "
            "cannot be told from the size of the flow."
        )
    if shuffled.survives:
        return VARIANCE, "It needs change between frames, but not their order."
    # Shuffling enlarges the steps between frames. An output at its ceiling has no slope either,
    # so what tells the two cues apart is whether it moved toward its frozen value or away.
    if abs(shuffled.shift) >= 0.5 and shuffled.shift * still.shift < 0:
        return VARIANCE, (
            "It needs change between frames, in either direction, and not smooth motion: "
            "shuffling, which makes the changes larger, drives it harder and flattens its slope."
        )
    if shuffled.is_lost:
        return FLOW, "It needs smooth motion, and reads its size but not its direction."
    return None


def _describe(condition: Condition, fit: _Fit) -> str:
    interval = f" ({fit.ci_low:.2f} to {fit.ci_high:.2f})" if np.isfinite(fit.ci_low) else ""
    shift = f", mean moved by {fit.shift:+.1f} SD" if abs(fit.shift) >= 0.5 else ""
    return f"{condition}: slope {fit.slope:.2f}{interval}, r {fit.r:.2f}{shift}"
