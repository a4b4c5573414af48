"""Estimating how many people and vehicles are in view, on the paper's scale of 0 to 3."""

import json
from collections.abc import Sequence

import numpy as np

from roadsight.features.detector import CLASSES, FRAME_SIZE, THRESHOLD, Detector
from roadsight.model import Floats
from roadsight.progress import tracked
from roadsight.recordings.blank import picture_fault
from roadsight.recordings.video import Video
from roadsight.storage import cache_dir, file_digest, json_digest, write_json

# The smallest count of levels 1, 2 and 3. The paper gives no counts.
_PEDESTRIAN_LEVELS = (1, 4, 10)
_VEHICLE_LEVELS = (1, 5, 10)
_FRAMES_BETWEEN_SAVES = 32


def estimate_densities(video: Video, times_s: Sequence[float], detector: Detector) -> Floats:
    """Return pedestrian and vehicle density at each ascending time; NaN for a blank picture."""
    counts = _count_objects(video, times_s, detector)
    pedestrians = np.digitize(counts[:, CLASSES.index("pedestrian")], _PEDESTRIAN_LEVELS)
    vehicles = np.digitize(counts[:, CLASSES.index("vehicle")], _VEHICLE_LEVELS)
    return np.where(counts < 0, np.nan, np.column_stack([pedestrians, vehicles]))


def _count_objects(video: Video, times_s: Sequence[float], detector: Detector) -> np.ndarray:
    """Detection is by far the slowest step, so counts are kept for a rerun."""
    key = json_digest([file_digest(video.path), detector.identity, FRAME_SIZE, THRESHOLD])
    path = cache_dir() / "counts" / f"{key}.json"
    try:
        known = json.loads(path.read_bytes())
    except (OSError, ValueError):
        known = {}
    missing = [time_s for time_s in times_s if f"{time_s:.3f}" not in known]
    frames = video.frames_at(missing, FRAME_SIZE)
    work = tracked(f"Counting road users in {video.name}", missing)
    for done, (time_s, frame) in enumerate(zip(work, frames, strict=True), 1):
        counts = [-1, -1]
        if not frame.damaged and not picture_fault(frame.pixels[0]):
            classes = detector.detect(frame.pixels, THRESHOLD)[0].classes
            counts = np.bincount(classes, minlength=2).tolist()
        known[f"{time_s:.3f}"] = counts
        if done % _FRAMES_BETWEEN_SAVES == 0 or done == len(missing):
            write_json(path, known)
    return np.array([known[f"{time_s:.3f}"] for time_s in times_s]).reshape(-1, 2)
