"""Showing any camera's picture on one canvas: without black bars, and without stretching."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from roadsight.core.model import GREY, Floats, InputSpec, Pixels
from roadsight.recordings.base import Frame, Recording, Size

_SEARCH_SIDE = 896
_SAMPLES = 5
_BLACK = 12
_THINNEST_BAR = 0.015
_LEAST_PICTURE = 0.15
_MOST_CUT = 0.25
_SNAP_PX = 14
"""Grey margins come in whole patches of the backbone, which leaves them out."""


class Box(NamedTuple):
    """A part of a picture, as shares of its height and width."""

    top: float = 0.0
    bottom: float = 1.0
    left: float = 0.0
    right: float = 1.0


def find_picture(brightest: np.ndarray) -> Box:
    """Look inside any black bars, given each pixel's brightest level over some frames."""
    top, bottom = _between_bars(brightest)
    rows = slice(round(top * len(brightest)), round(bottom * len(brightest)))
    return Box(top, bottom, *_between_bars(brightest[rows].T))


def _between_bars(lines: np.ndarray) -> tuple[float, float]:
    # A caption may light part of a bar.
    lit = (lines > _BLACK).mean(axis=1) > 0.4
    faint = (lines > _BLACK // 3).mean(axis=1) > 0.4

    def bar(order: slice) -> int:
        for signs in (faint[order], lit[order]):
            width = int(signs.argmax())
            outside = np.median(lines[order][max(width - 3, 0)])
            inside = np.median(lines[order][width : width + 3], axis=1)
            # A night sky fades into the picture; a bar ends at once.
            if width >= _THINNEST_BAR * len(lines) and inside.max() >= 3 * outside + 5:
                return width + int((inside >= 0.7 * inside.max()).argmax())
        return 0

    ends = slice(None), slice(None, None, -1)
    widths, blacks = [bar(end) for end in ends], [int(faint[end].argmax()) for end in ends]
    # Beside a dark picture a bar has no clear edge, but bars come in equal pairs.
    twin = max(widths) or (min(blacks) if abs(blacks[0] - blacks[1]) <= 2 else 0)
    if _THINNEST_BAR * len(lines) <= twin <= 1.1 * min(blacks):
        widths = [width or twin for width in widths]
    first, last = widths[0] / len(lines), 1 - widths[1] / len(lines)
    return (first, last) if last - first >= _LEAST_PICTURE else (0.0, 1.0)


@dataclass(frozen=True)
class Placement:
    """The picture is scaled to `size`, and its `source` is copied to the canvas's `target`."""

    canvas: Size
    size: Size
    source: tuple[slice, slice]
    target: tuple[slice, slice]

    def __call__(self, pixels: Pixels) -> Pixels:
        if pixels.shape[-3:-1] == self.canvas == pixels[..., *self.source, :].shape[-3:-1]:
            return pixels
        canvas = np.full((*pixels.shape[:-3], *self.canvas, 3), GREY, np.uint8)
        canvas[..., *self.target, :] = pixels[..., *self.source, :]
        return canvas

    @property
    def shown(self) -> Box:
        rows, columns = self.source
        height, width = self.size
        return Box(
            rows.start / height, rows.stop / height, columns.start / width, columns.stop / width
        )

    def scaled(self, factor: float) -> Placement:
        def span(part: slice) -> slice:
            start = int(part.start * factor)
            return slice(start, start + int((part.stop - part.start) * factor))

        canvas, size = ((round(a * factor), round(b * factor)) for a, b in (self.canvas, self.size))
        source, target = ((span(a), span(b)) for a, b in (self.source, self.target))
        return Placement(canvas, size, source, target)

    def in_picture(self, shares: Floats, axis: int) -> Floats:
        """Turn shares of the canvas's height (axis 0) or width into shares of the picture's."""
        shift = self.source[axis].start - self.target[axis].start
        return (shares * self.canvas[axis] + shift) / self.size[axis]


def place(picture: Size, box: Box, canvas: Size) -> Placement:
    """Fill the canvas's width, unless that would cut off more than a quarter of the height."""
    spans = ((box.top, box.bottom), (box.left, box.right))
    inner = [side * (end - start) for side, (start, end) in zip(picture, spans, strict=True)]
    scale = min(canvas[1] / inner[1], canvas[0] / (1 - _MOST_CUT) / inner[0])
    size, source, target = [], [], []
    for side, room, (start, end) in zip(inner, canvas, spans, strict=True):
        length = round(side * scale)
        if length < room + _SNAP_PX / 2:
            length = max(1, round(length / _SNAP_PX)) * _SNAP_PX
        shown, margin = min(length, room), max(room - length, 0) // (2 * _SNAP_PX) * _SNAP_PX
        size.append(_aligned_side(length, start, end))
        first = min(round(start * size[-1]) + (length - shown) // 2, size[-1] - shown)
        source.append(slice(first, first + shown))
        target.append(slice(margin, margin + shown))
    return Placement(canvas, (size[0], size[1]), (source[0], source[1]), (target[0], target[1]))


def _aligned_side(length: int, start: float, end: float) -> int:
    """The whole picture's side at which the part inside the bars falls best on whole pixels."""
    sides = max(round(length / (end - start)) - 3, length) + np.arange(7)
    first = (start * sides).round()
    return int(sides[np.argmin((start * sides - first) ** 2 + (end * sides - first - length) ** 2)])


_boxes: WeakKeyDictionary[Recording, Box] = WeakKeyDictionary()


def picture_box(recording: Recording) -> Box:
    """Keyframes are quick to decode. Footage may open with black, so more are read if need be."""
    if recording not in _boxes:
        size = _search_size(recording.size)
        keyframes_s = recording.keyframe_times_s
        spread = np.linspace(0, len(keyframes_s) - 1, _SAMPLES).round().astype(int)
        for times_s in (np.unique(keyframes_s[spread]), [recording.duration_s / 2]):
            colours = recording.read(times_s, size).pixels[:, 0].max(axis=0)
            if (brightest := _brightness(colours)).max() > 2 * _BLACK:
                break
        _boxes[recording] = find_picture(brightest)
    return _boxes[recording]


class StreamFramer:
    """Finds a live source's bars in its first lit frames, some seconds apart."""

    def __init__(self, canvas: Size) -> None:
        self._canvas, self._picture = canvas, (0, 0)

    def placement(self, time_s: float, picture: Size, read: Callable[[Size], Pixels]) -> Placement:
        if picture != self._picture:
            self._picture, self._box, self._next_look_s = picture, Box(), -np.inf
            self._looks: list[np.ndarray] = []
        if len(self._looks) < _SAMPLES and time_s >= self._next_look_s:
            levels = _brightness(read(_search_size(picture)))
            if levels.max() > 2 * _BLACK:
                self._looks.append(levels)
                self._box, self._next_look_s = find_picture(np.max(self._looks, axis=0)), time_s + 2
        return place(picture, self._box, self._canvas)


def _search_size(picture: Size) -> Size:
    scale = min(1, _SEARCH_SIDE / max(picture))
    return max(2, round(picture[0] * scale)), max(2, round(picture[1] * scale))


def _brightness(picture: Pixels) -> np.ndarray:
    red, green, blue = np.moveaxis(picture, -1, 0)
    return np.maximum(np.maximum(red, green), blue)


class Framed(Recording):
    """Another recording, as a model with a framed `InputSpec` sees it."""

    def __init__(self, recording: Recording, size: Size) -> None:
        self.original, self.size = recording, size
        self.name, self.cameras = recording.name, recording.cameras
        self.duration_s, self.frame_rate = recording.duration_s, recording.frame_rate
        self.placement = place(recording.size, picture_box(recording), size)

    @property
    def is_still(self) -> bool:
        return self.original.is_still

    @property
    def keyframe_times_s(self) -> Floats:
        return self.original.keyframe_times_s

    def is_intact(self, start_s: float, end_s: float) -> bool:
        return self.original.is_intact(start_s, end_s)

    def frames_at(self, times_s: Iterable[float], size: Size | None = None) -> Iterator[Frame]:
        assert size in (None, self.size)
        for frame in self.original.frames_at(times_s, self.placement.size):
            yield Frame(frame.time_s, self.placement(frame.pixels), frame.damaged)

    def seen_by(self, spec: InputSpec) -> Recording:
        return self


def without_margins(canvas: Pixels) -> Pixels:
    """The part of a canvas that holds the picture."""
    height, width, _ = canvas.shape
    # Margins span the canvas, so a few lines through the middle find them.
    rows = np.flatnonzero((canvas[:, width // 2 - 6 : width // 2 + 6] != GREY).any(axis=(1, 2)))
    columns = np.flatnonzero((canvas[height // 2 - 6 : height // 2 + 6] != GREY).any(axis=(0, 2)))
    if not (rows.size and columns.size):
        return canvas
    return canvas[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
