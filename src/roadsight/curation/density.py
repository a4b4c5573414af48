"""Estimating how many people and vehicles are in view, on the paper's scale of 0 to 3."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from roadsight.core.cache import recall, remember
from roadsight.core.model import Floats, Pixels
from roadsight.core.progress import tracked
from roadsight.core.storage import file_digest, json_digest
from roadsight.features.detector import FRAME_SIZE, THRESHOLD, Detector
from roadsight.features.scene.extractor import Scene
from roadsight.recordings.base import Recording, Size
from roadsight.recordings.blank import picture_fault
from roadsight.recordings.pieces import map_pieces

# The smallest count of levels 1, 2 and 3, for people and for vehicles. The paper gives no counts.
LEVELS = ((1, 4, 10), (1, 5, 10))
# The scene head's counts are sums of probabilities. benchmarks/densities.py fits these to DETR.
SCENE_LEVELS = ((1, 4, 10), (1, 5, 10))
_FRAMES_BETWEEN_SAVES = 32


class Counter(NamedTuple):
    measure: Callable[[Pixels], Sequence[float]]
    """Gives the people and the vehicles in a picture."""
    size: Size
    levels: Sequence[Sequence[float]]
    identity: Callable[[], object]
    workers: int | None


def choose_counter(name: str, device: str) -> Counter:
    """`scene`, or the hub name or folder of an object detector."""
    if name == "scene":
        scene = Scene(device=device)
        return Counter(scene.count, scene.spec.size, SCENE_LEVELS, lambda: scene.identity, None)
    detector = Detector(name, device=device, quick=True)

    def count(picture: Pixels) -> list[int]:
        classes = detector.detect(picture[None], THRESHOLD)[0].classes
        return np.bincount(classes, minlength=2)[::-1].tolist()

    return Counter(count, FRAME_SIZE, LEVELS, lambda: detector.sha256, 1)


def estimate_densities(drive: Recording, times_s: Sequence[float], counter: Counter) -> Floats:
    """Return pedestrian and vehicle density at each ascending time; NaN for a blank picture."""
    counts = count_road_users(drive, times_s, counter)
    levels = np.column_stack(list(map(np.digitize, counts.T, counter.levels)))
    return np.where(counts < 0, np.nan, levels)


def count_road_users(drive: Recording, times_s: Sequence[float], counter: Counter) -> Floats:
    """Counting is the slowest step, so a video's counts are kept for a rerun."""
    entry = drive.path and f"counts/{json_digest([file_digest(drive.path), counter.identity()])}"
    known = json.loads((entry and recall(entry)) or b"{}")
    missing = np.array([time_s for time_s in times_s if f"{time_s:.3f}" not in known])

    def count(moments_s: Floats) -> Iterator[Sequence[float]]:
        for frame in drive.frames_at(moments_s, counter.size):
            is_blank = frame.damaged or picture_fault(frame.pixels[0])
            yield [-1, -1] if is_blank else counter.measure(frame.pixels[0])

    counts = count(missing) if counter.workers == 1 else map_pieces(drive, missing, count)
    work = tracked(f"Counting road users in {drive.name}", missing)
    for done, (time_s, counted) in enumerate(zip(work, counts, strict=True), 1):
        known[f"{time_s:.3f}"] = counted
        if entry and (done % _FRAMES_BETWEEN_SAVES == 0 or done == len(missing)):
            remember(entry, json.dumps(known).encode())
    return np.array([known[f"{time_s:.3f}"] for time_s in times_s]).reshape(-1, 2)
