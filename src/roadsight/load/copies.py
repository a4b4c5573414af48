"""Finding clips that are copies of one another, under other names or in another encoding."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from roadsight.core.cache import cached
from roadsight.core.errors import name_some, warn
from roadsight.core.model import Floats
from roadsight.core.parallel import ordered_map
from roadsight.core.storage import file_digest
from roadsight.recordings.framing import Framed, without_margins
from roadsight.recordings.open import open_recording

_CANVAS, _SKETCH = (252, 448), (9, 16)
_MOMENTS_S = (0.0, 0.6)
# One less the correlation, and that as a share of the usual between two of the clips.
_MOST_UNLIKENESS, _MOST_OF_USUAL = 0.02, 0.02
_ROWS_AT_ONCE = 1000
_LOOK_BYTES = 32
# In bits of a look. Unrelated clips differ in about 110, and a clip and its copy in about 2.
_SAME_LOOK, _LIKE_LOOK, _MOST_ALIKE = 10, 30, 5


def with_copies(clips: pd.DataFrame) -> pd.DataFrame:
    """Add `original`, a number that copies share, to a table from `match_clips`."""
    from scipy.sparse import csr_array, vstack
    from scipy.sparse.csgraph import connected_components

    sketches = _sketches(clips["path"])
    plain, mirrored = (one.reshape(len(clips), -1) for one in (sketches, sketches[..., ::-1]))
    some = plain[:: 1 + len(plain) // _ROWS_AT_ONCE]
    usual = float(np.median(1 - some @ some.T))
    least = 1 - min(_MOST_UNLIKENESS, _MOST_OF_USUAL * usual) - 1e-6
    alike = [
        csr_array(np.maximum(rows @ plain.T, rows @ mirrored.T) >= least)
        for rows in np.split(plain, range(_ROWS_AT_ONCE, len(plain), _ROWS_AT_ONCE))
    ]
    clips = clips.assign(original=connected_components(vstack(alike), directed=False)[1])
    # A wait looks the same throughout its drive, whose clips are kept together anyway.
    apart = clips[clips.groupby("original")["group"].transform("nunique") > 1]
    if sets := [" = ".join(items[:4]) for _, items in apart.groupby("original")["item"]]:
        warn(f"{len(apart)} clips are copies or near-copies, and share a fold: {name_some(sets)}.")
    return clips


def look_digests(paths: Iterable[Path]) -> list[str]:
    """Digests that change little when a clip is coded again, and show nothing."""
    return [row.tobytes().hex() for row in np.packbits(_look_bits(paths), axis=1)]


def has_look(paths: Iterable[Path], digests: Sequence[str]) -> np.ndarray:
    """Whether each clip is a copy of one of those. A look that many of them share tells nothing."""
    known = _signs(bytes.fromhex("".join(digests))).reshape(len(digests), -1)
    own, found = np.where(_look_bits(paths), 1, -1).astype(np.float32), []
    for rows in np.array_split(own, 1 + len(own) // _ROWS_AT_ONCE):
        apart = (8 * _LOOK_BYTES - rows @ known.T) / 2
        is_rare = (apart <= _LIKE_LOOK).sum(axis=1) <= _MOST_ALIKE
        found.append((apart.min(axis=1) <= _SAME_LOOK) & is_rare)
    return np.concatenate(found)


def _look_bits(paths: Iterable[Path]) -> np.ndarray:
    sketches = _sketches(paths)
    # Saved models rest on these directions, and NumPy's generators may change.
    noise = hashlib.shake_128().digest(sketches[0].size * _LOOK_BYTES)
    return sketches.reshape(len(sketches), -1) @ _signs(noise).reshape(sketches[0].size, -1) > 0


def _signs(data: bytes) -> Floats:
    return np.unpackbits(np.frombuffer(data, np.uint8)).astype(np.float32) * 2 - 1


def _sketches(paths: Iterable[Path]) -> Floats:
    return np.stack(list(ordered_map(_sketch, paths)))


def _sketch(path: Path) -> Floats:
    """A few tiny grey frames, of zero mean and unit length."""

    def draw() -> bytes:
        frames = Framed(open_recording(path), _CANVAS).read(_MOMENTS_S).pixels[:, 0]
        greys = (cv2.cvtColor(without_margins(frame), cv2.COLOR_RGB2GRAY) for frame in frames)
        small = [cv2.resize(grey, _SKETCH[::-1], interpolation=cv2.INTER_AREA) for grey in greys]
        return np.array(small).tobytes()

    levels = np.frombuffer(cached(f"sketches/{file_digest(path)[:32]}", draw), np.uint8)
    sketch = levels.reshape(-1, *_SKETCH).astype(np.float32)
    # Every road has a bright sky over a dark surface, which says nothing of which road it is.
    sketch -= sketch.mean(axis=2, keepdims=True)
    return sketch / max(float(np.linalg.norm(sketch)), 1.0)
