"""Features for a run of windows, with each frame decoded and each part encoded once."""

from collections.abc import Iterator, Sequence

import numpy as np

from roadsight.core.model import Floats, InputSpec
from roadsight.features.base import Extractor, Part
from roadsight.recordings.base import Frame, Recording
from roadsight.recordings.blank import picture_fault
from roadsight.recordings.framing import without_margins

PartKey = tuple[str, tuple[float, ...]]


def window_frames(
    recording: Recording, spec: InputSpec, starts_s: Sequence[float]
) -> Iterator[list[Frame]]:
    """Yield the frames that `spec` reads of each window. Starts ascend, and windows may overlap."""
    recording = recording.seen_by(spec)
    moments = list(np.round(np.add.outer(starts_s, spec.times_s), 6))
    for wanted, held in zip(moments, recording.frames_in_turn(moments, spec.size), strict=True):
        yield [held[time] for time in wanted]


def window_fault(frames: Sequence[Frame]) -> str | None:
    """Return `damaged`, `black` or `blocked` if any frame that the model would read is."""
    if any(frame.damaged for frame in frames):
        return "damaged"
    pictures = (without_margins(frame.pixels[0]) for frame in frames)
    return next(filter(None, map(picture_fault, pictures)), None)


class WindowEncoder:
    """Encodes one recording's windows in time order, reusing the parts that they share."""

    def __init__(self, extractor: Extractor) -> None:
        self._extractor = extractor
        self._codes: dict[PartKey, Floats] = {}

    def __call__(self, frames: Sequence[Frame]) -> Floats:
        def key_of(part: Part) -> PartKey:
            return part.kind, tuple(frames[at].time_s for at in part.frames)

        parts = self._extractor.parts
        codes = {key: code for key, code in self._codes.items() if key[1][0] >= frames[0].time_s}
        missing = {key_of(part): part for part in parts if key_of(part) not in codes}
        window = np.stack([frame.pixels[0] for frame in frames])
        encoded = self._extractor.encode_parts([(part, window) for part in missing.values()])
        self._codes = codes | dict(zip(missing, encoded, strict=True))
        return self._extractor.pool([self._codes[key_of(part)] for part in parts])
