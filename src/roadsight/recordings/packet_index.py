"""When each packet of a video is shown, found by one pass that decodes nothing."""

from array import array
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from roadsight.core.errors import InputError
from roadsight.recordings import damage
from roadsight.recordings.container import read_packets

_CLOCK_JUMP_S = 300.0
_BLANK = bytes(16)
_REORDERED = 4
"""Encoders rarely move a frame further than this from its place."""
_SKIP_HOLES_IN_SILENCE = ("mpegts", "mpeg", "flv", "asf")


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

    def stretched(self, factor: float) -> PacketIndex:
        gaps = [(start * factor, end * factor) for start, end in self.gaps]
        period_s = self.period_s * factor
        return replace(self, times_s=self.times_s * factor, period_s=period_s, gaps=gaps)

    def nearest_frames(self, times_s: np.ndarray) -> np.ndarray:
        return np.searchsorted(handover_s(self.times_s[:-1], self.times_s[1:]), times_s)


def handover_s(earlier_s: Any, later_s: Any) -> Any:
    """The last moment for which the earlier of two frames counts as the nearer."""
    # A tie goes to the earlier frame, whatever the container's rounding.
    return (earlier_s + later_s) / 2 + np.minimum(1.1e-3, (later_s - earlier_s) / 8)


def is_gap(step_s: Any, period_s: float) -> Any:
    return step_s > max(damage.MIN_GAP_S, 5 * period_s)


def index_packets(container: InputContainer, stream: VideoStream, path: Path) -> PacketIndex:
    kind = container.format.name
    listed = damage.avi_frame_numbers(stream) if kind == "avi" else {}
    fields, spans = _read_fields(container, stream)
    pts_all, dts_all, keys, hidden, lost, blank_end, places = fields
    entries = np.flatnonzero(keys)
    if not len(entries):
        raise InputError(f"{path}: the file holds no complete picture.")

    # AVI stamps only the decoding order, and an MPEG program stream only some packets.
    reordered = stream.codec_context.has_b_frames and kind == "avi"
    stamped = not reordered and kind != "mpeg" and not np.isnan(pts_all[entries[0]])
    seekable, tick_s = stamped, float(stream.time_base or 0)
    period_s = 1 / float(stream.guessed_rate or 25)
    shown_s: np.ndarray
    decoded_s: np.ndarray
    if kind == "avi":
        # FFmpeg counts the chunks that it finds, and only the index knows of those it does not.
        indexed = np.array([listed.get(place, np.nan) for place in places.tolist()])
        missing = np.fmax.accumulate(np.append(0, indexed - dts_all))
        lost[np.diff(missing) > 0] = 1
        if not missing[-1] and np.isnan(indexed[-1]):
            lost[places > damage.first_avi_hole(path, *spans[:2])] = 1
        shown_s = decoded_s = (dts_all + missing[1:]) * tick_s
        seekable = stamped and not missing[-1]
    elif stamped:
        shown_s, decoded_s = pts_all * tick_s, dts_all * tick_s
    else:
        shown_s = decoded_s = np.arange(len(keys)) * period_s
    steps = np.diff(np.sort(shown_s))
    if (steps > 0).any():
        period_s = _typical_step(steps[steps > 0])
    if kind in _SKIP_HOLES_IN_SILENCE:
        missing_s, beside_loss = damage.find_skips(path, dts_all * tick_s, places, period_s)
        lost[beside_loss] = 1
        if not stamped:
            missing_s[missing_s < -damage.MIN_GAP_S] = 0  # the clock was restarted
            shown_s = decoded_s = np.maximum.accumulate(shown_s + missing_s.cumsum())
    # A hole may have taken half of a timestamp, which is then no restart of the clock.
    shown_s, one_clock = _join_clocks(shown_s, np.where(lost, np.nan, decoded_s), period_s)

    numbers = np.arange(len(keys))
    visible = (numbers >= entries[0]) & (hidden == 0) & (shown_s >= shown_s[entries[0]])
    if not visible.any():
        raise InputError(f"{path}: the file holds no complete picture.")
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
    # A hole begins inside the packet before it.
    before_hole = np.append(lost[1:] > 0, True)
    before_hole[packets[before_gap]] = True
    # Some encoders end every packet in zeros, to hold their bit rate.
    if 2 * blank_end[lost == 0].sum() < len(lost):
        lost[before_hole & (blank_end > 0)] = 1
    if not stamped and stream.codec_context.has_b_frames:
        # Counting puts pictures from either side of a loss in the places of those that are lost.
        lost = np.convolve(lost, np.ones(_REORDERED + 1))[_REORDERED:]
    lost_so_far = np.concatenate([[0], np.cumsum(lost)])
    return PacketIndex(
        times_s=times_s,
        frame_packets=packets,
        entry_packets=entry_packets,
        spoiled=lost_so_far[packets + 1] > lost_so_far[entry_packets],
        stamps=pts_all if seekable and one_clock else None,
        stamped=stamped,
        period_s=period_s,
        gaps=gaps,
        cut_short=bool(lost[-1])
        or damage.ends_early(
            path,
            container,
            stream,
            count=len(keys),
            length_s=float(times_s[-1]),
            last_packet_s=float(spans[2].max()),
        ),
    )


def _read_fields(container: InputContainer, stream: VideoStream) -> tuple[np.ndarray, np.ndarray]:
    """Facts of the picture's packets; and of all packets, the first byte, the end and its time."""
    fields, spans, after_hole = array("d"), array("d"), False
    # Nothing in a bare stream tells how long a hole was, and so when the rest was taken.
    is_bare = container.format.name in ("h264", "hevc")
    for packet in read_packets(container):
        pts, dts, place = packet.pts, packet.dts, packet.pos or 0
        end_s = ((pts or 0) + (packet.duration or 0)) * float(packet.time_base or 0)
        spans.extend((place, place + packet.size, end_s))
        if packet.stream_index == stream.index:
            data = memoryview(packet)
            after_hole = after_hole or (is_bare and damage.HOLE in bytes(data))
            broken = packet.is_corrupt or data[:16] == _BLANK[: len(data)] or after_hole
            fields.extend((np.nan if pts is None else pts, np.nan if dts is None else dts))
            fields.extend((packet.is_keyframe, packet.is_discard, broken))
            fields.extend((data[-16:] == _BLANK, place))
    return np.frombuffer(fields).reshape(-1, 7).T, np.frombuffer(spans).reshape(-1, 3).T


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
