"""Features of clips, cached by the clip's content and the extractor."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from roadsight.errors import InputError
from roadsight.features.base import Extractor
from roadsight.features.windows import WindowEncoder, window_frames
from roadsight.model import Floats
from roadsight.parallel import ordered_map
from roadsight.progress import tracked
from roadsight.recordings.video import Video
from roadsight.storage import cache_dir, file_digest, json_digest, write_bytes

_SHORTFALL_S = 0.1


def clip_features(extractor: Extractor, paths: Sequence[Path]) -> Floats:
    """Return (clip, feature). Each clip is saved as it is done, so a rerun resumes."""
    folder = cache_dir() / "features" / json_digest([extractor.config, extractor.precision])[:16]

    def cached(path: Path) -> Floats:
        entry = folder / f"{file_digest(path)[:32]}.npy"
        if not entry.exists():
            buffer = io.BytesIO()
            np.save(buffer, _extract(extractor, path).astype(np.float32))
            write_bytes(entry, buffer.getvalue())
        return np.load(entry)

    rows = ordered_map(cached, paths, extractor.workers)
    return np.stack(list(tracked("Reading clips", rows, len(paths))))


def _extract(extractor: Extractor, path: Path) -> Floats:
    """Average over the clip's whole windows, since raters judged all of it."""
    video, spec = Video(path), extractor.spec
    if not video.is_still and video.duration_s < spec.times_s[-1] - _SHORTFALL_S:
        raise InputError(
            f"{path}: the clip lasts {video.duration_s:.2f} s, and these features read "
            f"{spec.times_s[-1]:.2f} s."
        )
    count = max(1, int((video.duration_s + _SHORTFALL_S) / spec.duration_s))
    encode, rows = WindowEncoder(extractor), []
    for frames in window_frames(video, spec, [spec.duration_s * at for at in range(count)]):
        if any(frame.damaged for frame in frames):
            raise InputError(f"{path}: the clip is damaged; replace or remove it.")
        rows.append(encode(frames))
    features = np.mean(rows, axis=0)
    if features.ndim != 1 or not np.isfinite(features).all():
        raise InputError(f"{path}: the extractor did not give one vector of finite numbers.")
    return features
