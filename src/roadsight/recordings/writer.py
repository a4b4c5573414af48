"""Writing MP4 that every browser plays."""

import io
from collections.abc import Iterable
from fractions import Fraction
from typing import IO

import av
from av.video.reformatter import Colorspace, VideoReformatter
from av.video.stream import VideoStream

from roadsight.core.errors import RoadsightError
from roadsight.core.model import Pixels
from roadsight.core.storage import PathLike, atomic_path
from roadsight.recordings.pictures import BT709, even_size

Picture = Pixels | av.VideoFrame
"""(height, width, 3), or a frame from `Video.for_encoder`."""
# As sharp as the preset `veryfast` in half its time, for a tenth more bytes. `superfast` alone
# drops the macroblock tree, which doubles the size of driving video.
_QUICK = {
    "preset": "superfast",
    "x264-params": "mbtree=1:rc-lookahead=10:b-adapt=0:weightp=0:scenecut=0",
}
_LIVE = {"preset": "ultrafast", "tune": "zerolatency"}


def write_video(
    path: PathLike, frames: Iterable[Picture], *, frame_rate: float, crf: int = 20
) -> None:
    """Write frames atomically. A lower `crf` is sharper and larger."""
    with atomic_path(path) as scratch:
        # Moving the index to the front, so that playback starts early, needs a real file.
        _encode(str(scratch.absolute()), frames, frame_rate, crf, {"movflags": "+faststart"})


def encode_video(frames: Iterable[Picture], *, frame_rate: float, crf: int = 28) -> bytes:
    """Encode frames in memory, for a page to embed."""
    buffer = io.BytesIO()
    _encode(buffer, frames, frame_rate, crf, {})
    return buffer.getvalue()


def encode_fragment(frames: Iterable[Picture], *, frame_rate: float) -> bytes:
    """A piece of a stream for a browser's MediaSource, made as fast as can be."""
    buffer, options = io.BytesIO(), {"movflags": "empty_moov+default_base_moof+frag_keyframe"}
    _encode(buffer, frames, frame_rate, 22, options, _LIVE)
    return buffer.getvalue()


def _encode(
    target: str | IO[bytes],
    frames: Iterable[Picture],
    frame_rate: float,
    crf: int,
    options: dict[str, str],
    tuning: dict[str, str] = _QUICK,
) -> None:
    with av.open(target, "w", format="mp4", container_options=options) as container:
        rate = Fraction(frame_rate).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, {"crf": str(crf), **tuning})
        # Callers write several videos side by side, which scales better than threads inside one.
        codec = stream.codec_context
        codec.thread_count = 1
        converter = VideoReformatter()  # keeps its tables between frames
        for number, picture in enumerate(frames):
            if not isinstance(picture, av.VideoFrame):
                height, width = even_size(picture.shape)
                rgb = av.VideoFrame.from_ndarray(picture, "rgb24")
                picture = converter.reformat(
                    rgb, width, height, "yuv420p", dst_colorspace=Colorspace.ITU709, threads=1
                )
                picture.colorspace = BT709
            if number == 0:
                codec.height, codec.width = picture.height, picture.width
                codec.colorspace = picture.colorspace
            picture.pts = number
            container.mux(_packets(stream, picture))
        container.mux(_packets(stream, None))


def _packets(stream: VideoStream, picture: av.VideoFrame | None) -> list[av.Packet]:
    try:
        return stream.encode(picture)
    except av.ExternalError:
        raise RoadsightError(
            "a video could not be encoded. The encoder gives no cause; most often it lacks memory."
        ) from None
