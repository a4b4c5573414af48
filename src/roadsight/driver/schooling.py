"""What a network remembers of its training, in its own file or in an export."""

import base64
import json
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from roadsight.core.errors import InputError
from roadsight.core.model import Pixels, VideoModel
from roadsight.driver.model import DriverModel

_KEY = "roadsight_training"


@dataclass(frozen=True)
class Schooling:
    seen: frozenset[int]
    """The checksums of the frames that training used."""
    means: Mapping[str, float]

    @classmethod
    def of(cls, model: DriverModel) -> Schooling:
        return cls(frozenset(model.seen.tolist()), model.means)

    def has_seen(self, checksums: Iterable[int]) -> bool:
        return not self.seen.isdisjoint(checksums)

    def as_metadata(self) -> dict[str, str]:
        seen = base64.b64encode(np.array(sorted(self.seen), "<u4").tobytes()).decode()
        return {_KEY: json.dumps({"seen": seen, "means": self.means})}


def checksum(views: Pixels) -> int:
    """Of one moment's (camera, height, width, 3)."""
    return zlib.crc32(np.ascontiguousarray(views[0]).data)


def schooling_of(model: VideoModel) -> Schooling | None:
    """None for a network that roadsight did not train."""
    if isinstance(model, DriverModel):
        return Schooling.of(model)
    metadata = getattr(model, "metadata", None)
    if not isinstance(metadata, Mapping) or _KEY not in metadata:
        return None
    try:
        stored = json.loads(metadata[_KEY])
        seen = np.frombuffer(base64.b64decode(stored["seen"]), "<u4")
        return Schooling(frozenset(seen.tolist()), stored["means"])
    except KeyError, TypeError, ValueError:
        raise InputError(
            "the model's record of its training is damaged; export it again."
        ) from None
