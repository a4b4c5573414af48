"""Features of clips, cached by the clip's content and the extractor."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from roadsight.core.cache import cached
from roadsight.core.errors import InputError
from roadsight.core.model import Floats
from roadsight.core.parallel import ordered_map
from roadsight.core.progress import tracked
from roadsight.core.storage import file_digest
from roadsight.features.base import Extractor
from roadsight.features.windows import WindowEncoder, window_frames
from roadsight.recordings.open import open_recording

_SHORTFALL_S = 0.1


def clip_features(extractor: Extractor, paths: Sequence[Path]) -> Floats:
    """Return (clip, feature). Each clip is saved as it is done, so a rerun resumes."""
    folder = f"features/{extractor.identity[:16]}"

    def features(path: Path) -> Floats:
        name = f"{folder}/{file_digest(path)[:32]}"
        return np.frombuffer(cached(name, lambda: _extract(extractor, path).tobytes()), "<f4")

    rows = ordered_map(features, paths, extractor.workers)
    return np.stack(list(tracked("Reading clips", rows, len(paths))))


def _extract(extractor: Extractor, path: Path) -> Floats:
    """Average over the clip's whole windows, since raters judged all of it."""
    video, spec = open_recording(path), extractor.spec
    video.require_stated_rate()
    if not video.is_still and video.duration_s < spec.times_s[-1] - _SHORTFALL_S:
        raise InputError(
            f"{path}: the clip lasts {video.duration_s:.2f} s, and these features read "
            f"{spec.times_s[-1]:.2f} s. To train or test without it, leave it out of the labels."
        )
    count = max(1, int((video.duration_s + _SHORTFALL_S) / spec.duration_s))
    encode, rows = WindowEncoder(extractor.for_photos() if video.is_still else extractor), []
    for frames in window_frames(video, spec, [spec.duration_s * at for at in range(count)]):
        if any(frame.damaged for frame in frames):
            raise InputError(f"{path}: the clip is damaged; replace or remove it.")
        rows.append(encode(frames))
    features = np.mean(rows, axis=0)
    if features.ndim != 1 or not np.isfinite(features).all():
        raise InputError(f"{path}: the extractor did not give one vector of finite numbers.")
    return features.astype("<f4")
