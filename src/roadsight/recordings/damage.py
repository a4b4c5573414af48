"""Losses that FFmpeg passes over in silence: stretches spliced out, and ends that come early."""

import io
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from roadsight.recordings.boxes import fragments
from roadsight.recordings.container import open_container, read_packets

MIN_GAP_S = 0.5
HOLE = bytes(512)
"""No coded picture holds so many zeros in a row."""
_AVI_CHUNK_HEADER = 8
_MOST_READ = 8 << 20
_TS_PACKET_SIZES = (188, 192, 204)
_LEAST_HOLE = bytes(max(_TS_PACKET_SIZES))
"""No stretch of a transport stream is so long without a sync byte."""
_ASF_PACKET_START = 0x82
_FRAMING_BYTES, _TOUCHED_BY_A_HOLE = 32, 3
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


def _blank_bytes(path: Path) -> int:
    """How long silence or stuffing may be: one packet, if more hold zeros than a hole touches."""
    with open_container(path) as container:
        if container.format.name == "mpegts":
            return 0
        sizes = [packet.size for packet in read_packets(container) if _LEAST_HOLE in bytes(packet)]
    return max(sizes) + _FRAMING_BYTES if len(sizes) > _TOUCHED_BY_A_HOLE else 0


def find_skips(
    path: Path, stamps_s: np.ndarray, places: np.ndarray, period_s: float
) -> tuple[np.ndarray, np.ndarray]:
    """By packet, the time that is missing before it, and whether it lies beside a loss.

    Only zeros show a loss: a camera may drop frames too, and then the next ones are sound.
    """
    # A packet that has no place of its own has only a guessed stamp.
    known = np.flatnonzero(np.isfinite(stamps_s) & (places > 0))
    ahead_s = stamps_s[known] - known * period_s
    # One stamp may belong to the next frame, or be half lost.
    ahead_s[1:-1] = np.median([ahead_s[:-2], ahead_s[1:-1], ahead_s[2:]], axis=0)
    missing_s, lost = np.zeros(len(places)), np.zeros(len(places), bool)
    missing_s[known[1:]] = np.diff(ahead_s)
    starts, skips = np.unique(places[known]).astype(int), missing_s[known] > period_s / 2
    if not skips.any():
        return missing_s, lost
    usual = np.diff(starts).min(initial=_MOST_READ), _blank_bytes(path)
    too_many = np.maximum(usual, len(_LEAST_HOLE))
    with path.open("rb") as file:
        for at in np.flatnonzero(skips):
            before, after = known[at - 1 : at + 1]
            # Several packets may share a place, and the hole may lie on either side of it.
            near = np.searchsorted(starts, places[[before, after]]) + np.array([-1, 1])
            start, end = starts.take(near, mode="clip")
            is_unplaced_gap = after > before + 1 and missing_s[after] > MIN_GAP_S
            if is_unplaced_gap or (_longest_zeros(file, start, end) > too_many).any():
                lost[before : after + 1] = True
    return missing_s, lost


def _longest_zeros(file: BinaryIO, start: int, end: int) -> np.ndarray:
    """The longest run that fills up an ASF packet, and the longest other one."""
    file.seek(start)
    data = file.read(np.clip(end + 1 - start, 0, _MOST_READ))
    if _LEAST_HOLE not in data:
        return np.zeros(2)
    values = np.frombuffer(data + b"\1", np.uint8)
    ends = np.flatnonzero(values)
    runs, fills = np.diff(ends, prepend=-1) - 1, values[ends] == _ASF_PACKET_START
    return np.array([runs[fills].max(initial=0), runs[~fills].max()])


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
