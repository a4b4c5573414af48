"""When each packet of a video is shown, found by one pass that decodes nothing."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from roadsight.core.errors import InputError

_CLOCK_JUMP_S = 300.0
_MIN_GAP_S = 0.5
_BLANK = bytes(16)


@dataclass(frozen=True)
class PacketIndex:
    """Packets are numbered in file order, and frames in the order they are shown."""

    times_s: np.ndarray
    """By frame, from zero."""
    frame_packets: np.ndarray
    """By frame, the packet that holds it."""
    entry_packets: np.ndarray
    """By frame, the keyframe packet from which to decode it."""
    spoiled: np.ndarray
    """By frame, whether it depends on data that is lost."""
    stamps: np.ndarray | None
    """By packet, the container's own timestamp; None where those cannot guide a seek."""
    stamped: bool
    """Whether packets say when they are shown. If not, frames must be counted."""
    period_s: float
    gaps: list[tuple[float, float]]
    cut_short: bool

    def nearest_frames(self, times_s: np.ndarray) -> np.ndarray:
        return np.searchsorted(handover_s(self.times_s[:-1], self.times_s[1:]), times_s)


def handover_s(earlier_s: Any, later_s: Any) -> Any:
    """The last moment for which the earlier of two frames counts as the nearer."""
    # A tie goes to the earlier frame, whatever the container's rounding.
    return (earlier_s + later_s) / 2 + np.minimum(1.1e-3, (later_s - earlier_s) / 8)


def is_gap(step_s: Any, period_s: float) -> Any:
    return step_s > max(_MIN_GAP_S, 5 * period_s)


def read_packets(container: InputContainer, stream: VideoStream) -> Iterator[av.Packet]:
    """Yield packets up to the end of the file, or until the container makes no sense."""
    try:
        yield from (packet for packet in container.demux(stream) if packet.size)
    except av.FFmpegError:
        return


def index_packets(container: InputContainer, stream: VideoStream, name: str) -> PacketIndex:
    fields = array("d")
    for packet in read_packets(container, stream):
        pts, dts = packet.pts, packet.dts
        broken = packet.is_corrupt or memoryview(packet)[:16] == _BLANK
        fields.extend((np.nan if pts is None else pts, np.nan if dts is None else dts))
        fields.extend((packet.is_keyframe, packet.is_discard, broken))
    pts_all, dts_all, keys, hidden, lost = np.frombuffer(fields).reshape(-1, 5).T
    entries = np.flatnonzero(keys)
    if not len(entries):
        raise InputError(f"{name}: the file holds no complete picture.")

    # AVI stamps only the decoding order, and an MPEG program stream only some packets.
    reordered = stream.codec_context.has_b_frames and container.format.name == "avi"
    stamped = (
        not reordered and container.format.name != "mpeg" and not np.isnan(pts_all[entries[0]])
    )
    tick_s = float(stream.time_base or 0)
    period_s = 1 / float(stream.guessed_rate or 25)
    shown_s: np.ndarray
    decoded_s: np.ndarray
    if stamped:
        shown_s, decoded_s = pts_all * tick_s, dts_all * tick_s
    elif container.format.name == "avi":
        shown_s = decoded_s = dts_all * tick_s
    else:
        shown_s = decoded_s = np.arange(len(keys), dtype=float) * period_s
    steps = np.diff(np.sort(shown_s))
    if (steps > 0).any():
        period_s = _typical_step(steps[steps > 0])
    shown_s, one_clock = _join_clocks(shown_s, decoded_s, period_s)

    numbers = np.arange(len(keys))
    visible = (numbers >= entries[0]) & (hidden == 0) & (shown_s >= shown_s[entries[0]])
    if not visible.any():
        raise InputError(f"{name}: the file holds no complete picture.")
    packets = numbers[visible][np.argsort(shown_s[visible], kind="stable")]
    times_s = shown_s[packets] - shown_s[packets[0]]
    entry = np.searchsorted(entries, packets, "right") - 1
    # In an open group of pictures, frames shown before a keyframe lean on the previous one.
    entry -= shown_s[packets] < shown_s[entries[entry]]
    entry_packets = entries[np.maximum(entry, 0)]

    before_gap = np.flatnonzero(is_gap(np.diff(times_s), period_s))
    gaps = [(float(times_s[at] + period_s), float(times_s[at + 1])) for at in before_gap]
    resumed = packets[before_gap + 1]
    lost[resumed[keys[resumed] == 0]] = 1
    lost_so_far = np.concatenate([[0], np.cumsum(lost)])
    return PacketIndex(
        times_s=times_s,
        frame_packets=packets,
        entry_packets=entry_packets,
        spoiled=lost_so_far[packets + 1] > lost_so_far[entry_packets],
        stamps=pts_all if stamped and one_clock else None,
        stamped=stamped,
        period_s=period_s,
        gaps=gaps,
        cut_short=bool(lost[-1]) or _ends_early(container, stream, len(keys), times_s[-1]),
    )


def _typical_step(steps: np.ndarray) -> float:
    """The mean of the usual steps, which undoes a container's rounding to milliseconds."""
    middle = np.sort(steps)[len(steps) // 2]
    return float(steps[np.abs(steps - middle) < middle / 4].mean())


def _join_clocks(
    shown_s: np.ndarray, decoded_s: np.ndarray, period_s: float
) -> tuple[np.ndarray, bool]:
    """Continue the time across each restart of the clock, and say whether there was none."""
    known = np.flatnonzero(~np.isnan(decoded_s) & ~np.isnan(shown_s))
    steps = np.diff(decoded_s[known])
    restarts = known[1:][(steps < -3 * period_s) | (steps > _CLOCK_JUMP_S)]
    runs = np.split(shown_s.copy(), restarts)
    for number in range(1, len(runs)):
        runs[number] += np.nanmax(runs[number - 1]) + period_s - np.nanmin(runs[number])
    return np.concatenate(runs), not len(restarts)


def _ends_early(container: InputContainer, stream: VideoStream, count: int, last_s: float) -> bool:
    """Whether the header promises more than the file holds."""
    if container.format.name == "mpegts":
        return all((container.size or 0) % packet_size for packet_size in (188, 192, 204))
    if "DURATION" in stream.metadata and len(container.streams) == 1 and container.duration:
        promised_s = (container.duration - (container.start_time or 0)) / av.time_base
    elif count < stream.frames:
        promised_s = float((stream.duration or 0) * (stream.time_base or 0))
    else:
        return False
    return bool(promised_s > last_s + 2 * _MIN_GAP_S)
