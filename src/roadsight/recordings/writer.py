"""Writing MP4 that every browser plays."""

import io
from collections.abc import Iterable
from fractions import Fraction
from typing import IO

import av
from av.video.reformatter import Colorspace, VideoReformatter

from roadsight.model import Pixels
from roadsight.storage import PathLike, atomic_path

_BT709 = 1


def write_video(
    path: PathLike, frames: Iterable[Pixels], *, frame_rate: float, crf: int = 20
) -> None:
    """Write (height, width, 3) frames atomically. A lower `crf` is sharper and larger."""
    with atomic_path(path) as scratch:
        # Moving the index to the front, so that playback starts early, needs a real file.
        _encode(str(scratch.absolute()), frames, frame_rate, crf, {"movflags": "+faststart"})


def encode_video(frames: Iterable[Pixels], *, frame_rate: float, crf: int = 28) -> bytes:
    """Encode frames in memory, for a page to embed."""
    buffer = io.BytesIO()
    _encode(buffer, frames, frame_rate, crf, {})
    return buffer.getvalue()


def _encode(
    target: str | IO[bytes],
    frames: Iterable[Pixels],
    frame_rate: float,
    crf: int,
    options: dict[str, str],
) -> None:
    with av.open(target, "w", format="mp4", container_options=options) as container:
        rate = Fraction(frame_rate).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, {"crf": str(crf), "preset": "veryfast"})
        stream.codec_context.colorspace = _BT709
        converter = VideoReformatter()  # keeps its tables between frames
        for number, pixels in enumerate(frames):
            if number == 0:
                # 4:2:0 video needs even sides.
                stream.height, stream.width = (side + side % 2 for side in pixels.shape[:2])
            picture = converter.reformat(
                av.VideoFrame.from_ndarray(pixels, "rgb24"),
                stream.width,
                stream.height,
                "yuv420p",
                dst_colorspace=Colorspace.ITU709,
                threads=1,
            )
            picture.pts = number
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))
