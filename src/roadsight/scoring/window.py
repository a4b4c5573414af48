"""Scoring one window. Files, clusters and live cameras all go through here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from roadsight.core.errors import InputError
from roadsight.features.scene.describer import describer_for
from roadsight.features.windows import WindowEncoder, window_fault
from roadsight.load.model import LoadModel
from roadsight.recordings.base import Frame

SHORTEST_HOP_S = 0.05
_NEGLIGIBLE_S = 0.1
_TOO_FEW_FRAMES = "too few frames a second to show motion"


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What is known of one window. Each field is a column of the scores and of live events."""

    load: float | None = None
    percentile: float | None = None
    status: str
    motion: str | None = None
    """The car's own: `standing`, `creeping` or `moving`."""
    tags: str | None = None
    why: str | None = None


class WindowScorer:
    """Scores the windows of one recording, given in time order."""

    def __init__(self, model: LoadModel, *, is_still: bool = False) -> None:
        self._model, self._status = model, "still" if is_still else "ok"
        self._encode = WindowEncoder((model.for_photos() if is_still else model).extractor)
        self._describer = describer_for(model.extractor)

    def __call__(self, frames: Sequence[Frame]) -> Reading:
        if fault := window_fault(frames):
            return Reading(status=fault)
        model, features = self._model, self._encode(frames)[None]
        load = round(float(model.head.predict(features)[0]), 3)
        reading = Reading(
            load=load,
            percentile=float(model.percentile(load).round(1)),
            status="unfamiliar" if model.familiarity.strangeness(features)[0] > 1 else self._status,
        )
        if not (describer := self._describer):
            return reading
        motion, tags = describer.describe(features[0])
        motion = "moving" if self._status == "still" else motion
        reading = replace(reading, motion=motion, tags=";".join(tags))
        if self._status != "still" and 2 * len({frame.time_s for frame in frames}) <= len(frames):
            return replace(reading, status="unfamiliar", motion=None, why=_TOO_FEW_FRAMES)
        if wrong_view := describer.wrong_view(features[0]):
            return replace(reading, status="unfamiliar", why=wrong_view)
        why = describer.why(features[0], tags, model.head.predict, model.card["rating_sd"])
        return replace(reading, why=why)


def check_hop(hop_s: float) -> None:
    if not (math.isfinite(hop_s) and hop_s >= SHORTEST_HOP_S):
        raise InputError(f"the hop must be at least {SHORTEST_HOP_S} seconds, not {hop_s}.")


def window_starts(duration_s: float, window_s: float, hop_s: float) -> list[float]:
    """A start every hop. If they leave a remainder, one more window ends with the video."""
    last_s = max(0.0, duration_s - window_s)
    starts = (np.arange(int(last_s / hop_s + 1e-6) + 1) * hop_s).round(6).tolist()
    return [*starts, round(last_s, 3)] if last_s - starts[-1] > _NEGLIGIBLE_S else starts


def is_too_short(duration_s: float, window_s: float) -> bool:
    return duration_s < window_s - _NEGLIGIBLE_S - 1e-6
