"""When a GoPro's chapter began. Newer models give every chapter the time of the first."""

from contextlib import suppress
from pathlib import Path

import av

from roadsight.core.errors import InputError
from roadsight.recordings.camera_names import gopro_chapter
from roadsight.recordings.container import creation_time_s, open_container


def chapter_start_s(path: Path, created_s: float | None) -> float | None:
    """`created_s`, plus the length of each earlier chapter that claims the same time."""
    if not (created_s and (own := gopro_chapter(path)) and own[1]):
        return created_s
    start_s = created_s
    for other in path.parent.glob(f"*{path.name[4:]}"):
        if (gopro_chapter(other) or own) < own:
            with suppress(InputError), open_container(other, header_only=True) as container:
                if creation_time_s(container) == created_s:
                    start_s += (container.duration or 0) / av.time_base
    return start_s
