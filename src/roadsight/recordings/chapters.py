"""When a GoPro's chapter began. Newer models give every chapter the time of the first."""

from contextlib import suppress
from pathlib import Path

import av

from roadsight.core.errors import InputError
from roadsight.recordings.camera_names import gopro_chapter
from roadsight.recordings.container import creation_time_s, open_container


def earlier_chapters(path: Path) -> list[Path]:
    if not (own := gopro_chapter(path)):
        return []
    others = path.parent.glob(f"*{path.name[4:]}")
    return sorted(other for other in others if (gopro_chapter(other) or own) < own)


def played_before_s(path: Path, created_s: float) -> float:
    """The length of the earlier chapters that claim the same time as this one."""
    length_s = 0.0
    for other in earlier_chapters(path):
        with suppress(InputError), open_container(other, header_only=True) as container:
            if creation_time_s(container) == created_s:
                length_s += (container.duration or 0) / av.time_base
    return length_s
