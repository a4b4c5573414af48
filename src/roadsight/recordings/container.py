"""Opening a video file and choosing its picture stream."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition, Stream
from av.video.stream import VideoStream

from roadsight.core.errors import InputError
from roadsight.core.storage import why_no_file
from roadsight.recordings.boxes import BridgedFile, fragments, is_mp4

MAX_PICTURE_SIDE = 16_384
MAX_PICTURE_PIXELS = 70_000_000
_OPTIONS = {
    "protocol_whitelist": "file",  # a playlist must not reach the network
    "fflags": "-genpts",  # guessed times hide that a file has none
    "pattern_type": "none",  # a % in an image's name is not a sequence
    "max_pixels": str(MAX_PICTURE_PIXELS),
    "resync_size": str(2**31 - 1),  # a transport stream would end at a hole of over 64 kB
}
_TEXT_FORMATS = {"tty", "bin", "concat"}
PLAYLISTS = {"hls", "dash"}


@contextmanager
def open_container(path: Path, *, header_only: bool = False) -> Iterator[InputContainer]:
    """Opening decodes a frame to learn what the header leaves out, unless `header_only`."""
    options = {**_OPTIONS, "skip_frame": "all"} if header_only else _OPTIONS
    with ExitStack() as stack:
        try:
            if not path.is_file():
                raise InputError(f"{path}: {why_no_file(path)}")
            holes = fragments(path).holes
            file = stack.enter_context(BridgedFile(path, holes)) if holes else str(path.absolute())
            container = stack.enter_context(av.open(file, "r", options=options))
        except (av.FFmpegError, PermissionError) as error:
            raise InputError(f"{path}: {_why_unreadable(path, error)}") from None
        yield container


def demux(container: InputContainer, *streams: Stream) -> Iterator[av.Packet]:
    # PyAV fails after the last packet if a stream has turned up that the header did not list.
    with suppress(IndexError):
        yield from container.demux(*streams)


def read_packets(container: InputContainer, *streams: Stream) -> Iterator[av.Packet]:
    """Yield packets up to the end of the file, or until the container makes no sense."""
    with suppress(av.FFmpegError):
        yield from (packet for packet in demux(container, *streams) if packet.size)


def creation_time_s(container: InputContainer) -> float | None:
    with suppress(ValueError):
        created = datetime.fromisoformat(container.metadata.get("creation_time", ""))
        if 1970 < created.year < 2200:
            return created.replace(tzinfo=created.tzinfo or UTC).timestamp()
    return None


def states_no_rate(container: InputContainer, stream: VideoStream) -> bool:
    """Whether the frames' times are only FFmpeg's guess of 25 a second."""
    bare = container.format.flags & Flags.no_timestamps.value
    return bool(bare or container.format.name.endswith("_pipe")) and not (
        stream.codec_context.framerate
    )


@contextmanager
def open_picture_stream(
    path: Path, *, header_only: bool = False
) -> Iterator[tuple[InputContainer, VideoStream]]:
    with open_container(path, header_only=header_only) as container:
        if container.format.name in PLAYLISTS:
            raise InputError(f"{path}: the file holds no video.")
        yield container, picture_stream(container, str(path))


def picture_stream(container: InputContainer, name: str) -> VideoStream:
    """The main camera, set to decode on the calling thread."""
    streams = [
        stream
        for stream in container.streams.video
        if not stream.disposition & Disposition.attached_pic
    ]
    if not streams or container.format.name in _TEXT_FORMATS:
        raise InputError(f"{name}: the file holds no video.")
    best = container.streams.best("video")
    stream = next((stream for stream in streams if stream is best), streams[0])
    if stream.codec_context is None:
        raise InputError(f"{name}: there is no decoder for this video's format.")
    width, height = stream.codec_context.width, stream.codec_context.height
    if width * height > MAX_PICTURE_PIXELS or max(width, height) > MAX_PICTURE_SIDE:
        raise InputError(
            f"{name}: {width} x {height} pixels is over the limit of "
            f"{MAX_PICTURE_PIXELS // 10**6} megapixels and {MAX_PICTURE_SIDE} a side."
        )
    stream.codec_context.options = {"max_pixels": str(MAX_PICTURE_PIXELS)}
    # Callers run several decoders side by side, which scales better than threads inside one.
    stream.codec_context.thread_count = 1
    return stream


def _why_unreadable(path: Path, error: Exception) -> str:
    if isinstance(error, PermissionError):
        return "permission to read it was denied."
    if not path.stat().st_size:
        return "the file is empty."
    if is_mp4(path):
        return (
            "the recording stopped before its index was written, so it cannot be read. "
            "A repair tool such as untrunc may recover it."
        )
    return "this is not a video or picture that can be read."
