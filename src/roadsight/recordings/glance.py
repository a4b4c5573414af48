"""One picture from a video by a single seek, without the pass over the file that `Video` makes."""

from pathlib import Path

import av

from roadsight.core.model import Pixels
from roadsight.recordings.container import open_picture_stream
from roadsight.recordings.pictures import PictureConverter, upright_size

_INDEXED_FORMATS = {"mp4", "matroska"}


def glance(path: Path, start_s: float, end_s: float, side: int) -> Pixels | None:
    """The cheapest picture in the span, or None if the file's own index cannot give one."""
    with open_picture_stream(path, header_only=True) as (container, stream):
        if not (_INDEXED_FORMATS & set(container.format.name.split(",")) and stream.time_base):
            return None
        first, last = (
            (stream.start_time or 0) + round(time_s / stream.time_base)
            for time_s in (start_s, end_s)
        )
        stream.codec_context.skip_frame = "NONREF"
        try:
            container.seek((first + 3 * last) // 4, stream=stream)
            frame = next(one for one in container.decode(stream) if (one.pts or 0) >= first)
        except av.FFmpegError, StopIteration:
            return None
        if frame.is_corrupt or (frame.pts or 0) >= last:
            return None
        size = upright_size(frame, stream)
        height, width = (max(2, round(own * min(1, side / max(size)))) for own in size)
        return PictureConverter()(frame, (height, width))
