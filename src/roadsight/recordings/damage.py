"""Losses that FFmpeg passes over in silence: stretches spliced out, and ends that come early."""

import io
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from roadsight.recordings.boxes import fragments

MIN_GAP_S = 0.5
HOLE = bytes(512)
"""No coded picture holds so many zeros in a row."""
_AVI_CHUNK_HEADER = 8
_MOST_READ = 8 << 20
_TS_PACKET_SIZES = (188, 192, 204)
_STATE_THEIR_LENGTH = ("matroska,webm", "flv", "asf")
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_NEVER_END_IN_ZEROS = ("mpegts", "mpeg", "matroska,webm", "flv", "h264", "hevc")


def avi_frame_numbers(stream: VideoStream) -> dict[int, int]:
    """By a packet's place in the file, its number in the index. Ask before reading any."""
    return {entry.pos + _AVI_CHUNK_HEADER: entry.timestamp for entry in stream.index_entries}


def first_avi_hole(path: Path, starts: np.ndarray, ends: np.ndarray) -> float:
    """Where zeros first take the place of chunks, given the bytes that all packets span."""
    with path.open("rb") as file:

        def is_zeroed(end: int) -> bool:
            file.seek(end + end % 2)
            # The hole may have left the chunk's name, which is its first four bytes.
            return not any(file.read(2 * _AVI_CHUNK_HEADER)[4:])

        apart = ends[:-1][starts[1:] - ends[:-1] > len(HOLE) // 8].astype(int).tolist()
        holes = list(filter(is_zeroed, apart))
    # Some cameras pad every chunk with zeros.
    return holes[0] if 0 < len(holes) < len(starts) / 20 else np.inf


def ts_holes(path: Path, places: np.ndarray, skips: np.ndarray) -> list[int]:
    """Of the packets after which frames are missing, those that zeros follow in the file.

    A camera may drop frames too, and then the next ones are sound.
    """
    with path.open("rb") as file:

        def is_zeroed(packet: int) -> bool:
            start, end = int(places[max(packet - 1, 0)]), int(places[packet + 1])
            file.seek(start)
            # No stretch of a transport stream is so long without a sync byte.
            return bytes(max(_TS_PACKET_SIZES)) in file.read(np.clip(end - start, 0, _MOST_READ))

        return list(filter(is_zeroed, skips.tolist()))


def counted_times(stamps_s: np.ndarray, period_s: float) -> tuple[np.ndarray, np.ndarray]:
    """Count frames, and add the time that the few with stamps show to be missing.

    Also returns whether each packet lies between the stamps around such a loss.
    """
    times_s, lost = np.arange(len(stamps_s)) * period_s, np.zeros(len(stamps_s), bool)
    known = np.flatnonzero(np.isfinite(stamps_s))
    missing_s = np.diff(stamps_s[known] - times_s[known])
    for at in np.flatnonzero(missing_s > MIN_GAP_S):
        times_s[known[at + 1] :] += missing_s[at]
        lost[known[at] : known[at + 1]] = True
    return times_s, lost


def ends_early(
    path: Path,
    container: InputContainer,
    stream: VideoStream,
    *,
    count: int,
    length_s: float,
    last_packet_s: float,
) -> bool:
    """Whether the file promises more than it holds.

    `count` and `length_s` are the picture's, and `last_packet_s` is when any stream ends.
    """
    kind, tick_s = container.format.name, float(stream.time_base or 0)
    if kind in _NEVER_END_IN_ZEROS and _ends_in_zeros(path):
        return True
    if kind == "mpegts":
        return all(path.stat().st_size % size for size in _TS_PACKET_SIZES)
    if kind == "asf" and _stated_asf_size(path) > path.stat().st_size:
        return True
    if kind in _STATE_THEIR_LENGTH:
        return (container.duration or 0) / av.time_base > last_packet_s + 2 * MIN_GAP_S
    if "mp4" in kind and fragments(path).cut_short:
        return True
    # FFmpeg shortens an AVI's duration to what is left of it.
    ticks = stream.frames if kind == "avi" else stream.duration or 0
    return count < stream.frames and ticks * tick_s > length_s + 2 * MIN_GAP_S


def _stated_asf_size(path: Path) -> int:
    with path.open("rb") as file:
        return int.from_bytes(file.read(65_536).partition(_ASF_PROPERTIES)[2][24:32], "little")


def _ends_in_zeros(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, io.SEEK_END) - max(_TS_PACKET_SIZES)))
        return not any(file.read())
