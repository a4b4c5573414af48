"""Reading an output's slopes as a verdict in plain words."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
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
from roadsight.probing.selection import Accuracy

FLOW, VARIANCE, STEREO = "optical flow", "variance over time", "stereo"
APPEARANCE, MIXED, INCONCLUSIVE = "appearance", "appearance and motion", "inconclusive"
_SAME_SWING = "the same swing"


@dataclass(frozen=True)
class Verdict:
    output: str
    rests_on: str
    """One of the names above; stereo may be joined to a kind of motion by "and"."""
    reason: str
    evidence: tuple[str, ...] = ()
    by_set: Mapping[str, Verdict] = field(default_factory=dict)
    """What each set of windows says alone, where there are two."""
    accuracy: Accuracy | None = None
    """None unless this output is a logged control."""

    @property
    def r2(self) -> float | None:
        return self.accuracy.r2 if self.accuracy else None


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
    def flips(self) -> bool:
        return self.ci_high < -0.3 and self.r < -0.6

    @property
    def is_same(self) -> bool:
        keeps_size = self.ci_low > 0.7 and self.slope < 1.3 and self.spread > 0.85
        return keeps_size and self.r > 0.8 and abs(self.shift) < 0.5

    def __str__(self) -> str:
        """What happened to the output."""
        shifts, swing = abs(self.shift) >= 0.5, _swing(abs(self.slope))
        if self.spread < 0.25:
            change = "it becomes nearly constant"
        elif self.r < -0.6:
            change = "it reverses" + f", with {swing}" * (swing != _SAME_SWING)
        elif self.r < 0.3:
            change = "it no longer follows its unchanged values"
            change += f", and scatters {self.spread:.1f} times as widely" * (self.spread > 1.5)
        else:
            loosely = "" if self.r > 0.8 else " loosely"
            if swing != _SAME_SWING:
                change = f"it{loosely} follows its unchanged values, with {swing}"
            elif shifts or loosely:
                change = f"it{loosely} rises and falls as before"
            else:
                return "it changes little"
        way = "higher" if self.shift > 0 else "lower"
        return change + f"; on average it is {abs(self.shift):.1f} SD {way}" * shifts


def _swing(slope: float) -> str:
    if 0.8 <= slope <= 1.2:
        return _SAME_SWING
    return f"{slope:.0%} of the swing" if slope < 1 else f"{slope:.1f} times the swing"


def reconcile(pooled: Verdict, by_set: Mapping[str, Verdict]) -> Verdict:
    """Keep only what every set of windows shows. The evidence is that of all windows together."""
    if len(by_set) < 2:
        return pooled
    first, second = by_set.values()
    if first.rests_on == second.rests_on:
        reason = (pooled if pooled.rests_on == first.rests_on else second).reason
        return replace(pooled, rests_on=first.rests_on, reason=reason, by_set=by_set)
    motion = {one.rests_on.removesuffix(f" and {STEREO}") for one in by_set.values()}
    shared = motion.pop() if len(motion) == 1 else INCONCLUSIVE
    if all(STEREO in one.rests_on for one in by_set.values()):
        shared = STEREO
    readings = [
        f'On the {name} windows it is "{one.rests_on}". {one.reason}'
        for name, one in by_set.items()
    ]
    reason = " ".join(["The two sets of windows disagree.", *readings])
    return replace(pooled, rests_on=shared, reason=reason, by_set=by_set)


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
    without = f"with one picture in both cameras {removed}. With the cameras swapped {swapped}."
    if removed.is_same and swapped.is_same:
        reason += " Removing stereo or swapping the cameras changes it little."
    elif removed.survives:
        reason += f" It can do without stereo: {without}"
    elif not (removed.is_lost or swapped.is_lost):
        cue = INCONCLUSIVE if cue == APPEARANCE else cue
        reason += " Whether it needs stereo is unclear."
    else:
        if cue in (APPEARANCE, INCONCLUSIVE):
            reason = "It needs no motion." if cue == APPEARANCE else "Motion's part is unclear."
            cue = STEREO
        else:
            cue = f"{cue} and {STEREO}"
        reason += f" It needs stereo: {without}"
    return Verdict(output, cue, reason, evidence)


def _motion_cue(fits: Mapping[Condition, _Fit], frozen: Condition | None) -> tuple[str, str]:
    if frozen is None:
        return APPEARANCE, "The model reads one frame, so it cannot see motion."
    still, backwards, shuffled = fits[frozen], fits[REVERSED], fits.get(SHUFFLED)
    if still.is_same:
        return APPEARANCE, "One frozen frame gives nearly the same output, so it needs no motion."
    # Every change also shows the model other frames, which lowers the slopes of a model that
    # reads appearance. Only a loss of spread, a shift or a flipped sign points to motion.
    if not (backwards.flips or still.spread < 0.85 or abs(still.shift) >= 0.5):
        return INCONCLUSIVE, "Frozen frames give other values, but ones that vary as much."
    if backwards.flips:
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
        return (
            VARIANCE,
            f"It needs change between frames, but not their order: shuffled, {shuffled}.",
        )
    # Shuffling enlarges the steps between frames. An output at its ceiling has no slope either,
    # so what tells the two cues apart is whether it moved toward its frozen value or away.
    if abs(shuffled.shift) >= 0.5 and shuffled.shift * still.shift < 0:
        return VARIANCE, (
            "It needs change between frames, in either direction, and not smooth motion: "
            f"shuffling makes the changes larger, and drives it harder. Shuffled, {shuffled}."
        )
    if shuffled.is_lost:
        return FLOW, "It needs smooth motion, and reads its size but not its direction."
    return None


def _describe(condition: Condition, fit: _Fit) -> str:
    interval = f", {fit.ci_low:.2f} to {fit.ci_high:.2f}" if np.isfinite(fit.ci_low) else ""
    return f"{condition}: {fit} (slope {fit.slope:.2f}{interval}; r {fit.r:.2f})"
