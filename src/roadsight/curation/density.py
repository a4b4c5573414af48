"""Estimating how many people and vehicles are in view, on the paper's scale of 0 to 3."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from roadsight.core.cache import recall, remember
from roadsight.core.model import Floats, InputSpec
from roadsight.core.progress import tracked
from roadsight.core.storage import file_digest, json_digest
from roadsight.features.detector import FRAME_SIZE, THRESHOLD, Detector
from roadsight.features.scene.describer import describer_for
from roadsight.features.scene.extractor import Scene
from roadsight.features.windows import WindowEncoder, window_fault, window_frames
from roadsight.recordings.base import Frame, Recording
from roadsight.recordings.pieces import map_pieces

# The smallest count of levels 1, 2 and 3, for people and for vehicles. The paper gives no counts.
LEVELS = ((1, 4, 10), (1, 5, 10))
# The scene head's counts are sums of probabilities. benchmarks/densities.py fits these to DETR.
SCENE_LEVELS = ((1.6, 5.3, 9.5), (0.9, 3.8, 7.7))
_WINDOWS_BETWEEN_SAVES = 32


class Counter(NamedTuple):
    measure: Callable[[Sequence[Frame]], Sequence[float]]
    """Gives the people and the vehicles in a window, and whether the car stands, if it can tell."""
    spec: InputSpec
    levels: Sequence[Sequence[float]]
    identity: Callable[[], object]
    workers: int | None
    motion_from: Counter | None = None
    """What tells whether the car stands, if this cannot."""


def choose_counter(name: str, device: str) -> Counter:
    """`scene`, or the hub name or folder of an object detector."""
    scene = Scene(device=device)
    describer, names = describer_for(scene), scene.names_of_features()
    columns = [names.index(f"nearness_{kind}_in_view") for kind in ("people", "vehicles")]

    def look(frames: Sequence[Frame]) -> list[float]:
        assert describer
        features = WindowEncoder(scene)(frames)
        standing = describer.describe(features).motion == "standing"
        return [*np.expm1(features[columns]).clip(0).tolist(), standing]

    own = Counter(look, scene.spec, SCENE_LEVELS, lambda: scene.identity, None)
    if name == "scene":
        return own
    detector = Detector(name, device=device, quick=True)

    def count(frames: Sequence[Frame]) -> list[float]:
        classes = detector.detect(frames[0].pixels[:1], THRESHOLD)[0].classes
        return [*np.bincount(classes, minlength=2)[::-1].tolist(), np.nan]

    spec = InputSpec(times_s=(1.0,), duration_s=2.0, height=FRAME_SIZE[0], width=FRAME_SIZE[1])
    return Counter(count, spec, LEVELS, lambda: detector.sha256, 1, own)


class Tally:
    """One drive's counts. Counting is the slowest step, so a video's are kept for a rerun."""

    def __init__(self, drive: Recording, counter: Counter) -> None:
        self._drive, self._counter = drive, counter

    def densities(self, middles_s: Sequence[float]) -> Floats:
        """Pedestrian and vehicle density at each ascending time; NaN for a blank picture."""
        counts = self._counts(middles_s)[:, :2]
        levels = np.column_stack(
            list(map(np.digitize, counts.T, self._counter.levels, strict=True))
        )
        return np.where(np.isnan(counts), np.nan, levels)

    def looks_standing(self, middles_s: Sequence[float]) -> np.ndarray:
        """The test that gives `score` its `motion`."""
        other = self._counter.motion_from
        return (Tally(self._drive, other) if other else self)._counts(middles_s)[:, 2] == 1

    @cached_property
    def _entry(self) -> str | None:
        drive, counter = self._drive, self._counter
        if not drive.path:
            return None
        key = [file_digest(drive.path), drive.frame_rate, counter.identity(), counter.spec.size]
        return f"counts/{json_digest(key)}"

    @cached_property
    def _known(self) -> dict[str, Sequence[float]]:
        return json.loads((self._entry and recall(self._entry)) or b"{}")

    def _counts(self, middles_s: Sequence[float]) -> Floats:
        drive, counter, known = self._drive, self._counter, self._known
        missing = np.array([time_s for time_s in middles_s if f"{time_s:.3f}" not in known])

        def count(moments_s: Floats) -> Iterator[Sequence[float]]:
            starts_s = (moments_s - counter.spec.duration_s / 2).clip(0).tolist()
            for frames in window_frames(drive, counter.spec, starts_s) if starts_s else ():
                yield [np.nan] * 3 if window_fault(frames) else counter.measure(frames)

        counts = count(missing) if counter.workers == 1 else map_pieces(drive, missing, count)
        work = tracked(f"Counting road users in {drive.name}", missing)
        for done, (time_s, counted) in enumerate(zip(work, counts, strict=True), 1):
            known[f"{time_s:.3f}"] = counted
            if self._entry and (done % _WINDOWS_BETWEEN_SAVES == 0 or done == len(missing)):
                remember(self._entry, json.dumps(known).encode())
        return np.array([known[f"{time_s:.3f}"] for time_s in middles_s], float).reshape(-1, 3)
