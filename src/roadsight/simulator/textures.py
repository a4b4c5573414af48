"""Painting textures, and shrinking them so that they do not shimmer."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from roadsight.core.model import Floats, Pixels

Colour = Sequence[float] | Floats
Random = np.random.Generator


class Texture:
    """An RGBA picture with premultiplied alpha, kept at each size that has been drawn."""

    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels
        self.solid = bool(pixels[..., 3].min() == 255)
        self._shrunk: dict[tuple[int, int], Pixels] = {}

    def shrunk(self, across: int, down: int) -> Pixels:
        """The picture made smaller by some half-octaves each way."""
        if (across, down) not in self._shrunk:
            height, width = self.pixels.shape[:2]
            size = [max(2, round(n / 2 ** (k / 2))) for n, k in ((width, across), (height, down))]
            larger = max(0, across - 2), max(0, down - 2)
            source = self.shrunk(*larger) if any(larger) else self.pixels
            small = cv2.resize(source, size, interpolation=cv2.INTER_AREA)
            self._shrunk[across, down] = np.asarray(small, np.uint8)
        return self._shrunk[across, down]


def noise(random: Random, shape: tuple[int, int], cells: tuple[int, int]) -> Floats:
    """Smooth noise of about unit spread that tiles, with `cells` bumps down and across."""
    height, width = shape
    coarse = np.pad(random.standard_normal(cells, np.float32), 2, mode="wrap")
    down, across = round(2 * height / cells[0]), round(2 * width / cells[1])
    fine = cv2.resize(
        coarse, (width + 2 * across, height + 2 * down), interpolation=cv2.INTER_CUBIC
    )
    return np.asarray(fine[down : down + height, across : across + width], np.float32)


def rough_noise(
    random: Random, shape: tuple[int, int], cells: tuple[int, int], octaves: int, keep: float = 0.6
) -> Floats:
    """Layers of noise, each twice as fine as the last and `keep` times as strong."""
    total = np.zeros(shape, np.float32)
    for octave in range(octaves):
        total += keep**octave * noise(random, shape, (cells[0] << octave, cells[1] << octave))
    return total


def opaque(colours: Floats) -> Texture:
    rgba = cv2.cvtColor(colours.clip(0, 255).astype(np.uint8), cv2.COLOR_RGB2RGBA)
    return Texture(np.asarray(rgba, np.uint8))


def tint(colour: Colour, gain: float) -> Floats:
    return np.clip(np.asarray(colour, float) * gain, 0, 255)


class Canvas:
    """A transparent sheet measured in metres, with x from its middle and y up from its foot."""

    def __init__(self, width_m: float, height_m: float, pixels_per_m: float) -> None:
        self.width_m, self.height_m, self._scale = width_m, height_m, pixels_per_m
        shape = round(height_m * pixels_per_m), round(width_m * pixels_per_m), 4
        self.pixels = np.zeros(shape, np.uint8)

    def fill(self, colour: Colour) -> None:
        self.pixels[:] = _ink(colour)

    def polygon(self, points: ArrayLike, colour: Colour) -> None:
        x, y = np.asarray(points, float).T
        corners = np.stack([x + self.width_m / 2, self.height_m - y], 1) * self._scale * 16
        cv2.fillPoly(self.pixels, [corners.astype(np.int32)], _ink(colour), cv2.LINE_AA, shift=4)

    def box(self, left: float, foot: float, width: float, height: float, colour: Colour) -> None:
        corners = self._point(left, foot), self._point(left + width, foot + height)
        cv2.rectangle(self.pixels, *corners, _ink(colour), cv2.FILLED, shift=4)

    def oval(self, x: float, y: float, radii: tuple[float, float], colour: Colour) -> None:
        axes = round(radii[0] * self._scale * 16), round(radii[1] * self._scale * 16)
        centre = self._point(x, y)
        cv2.ellipse(self.pixels, centre, axes, 0, 0, 360, _ink(colour), cv2.FILLED, cv2.LINE_AA, 4)

    def limb(self, joints: ArrayLike, radii: Sequence[float], colour: Colour) -> None:
        """A chain of tapering rods with round ends."""
        points = np.asarray(joints, float)
        for a, b, near, far in zip(points, points[1:], radii, radii[1:], strict=False):
            side = np.array([a[1] - b[1], b[0] - a[0]]) / np.hypot(*(b - a))
            self.polygon([a + side * near, b + side * far, b - side * far, a - side * near], colour)
        for (x, y), radius in zip(points, radii, strict=True):
            self.oval(x, y, (radius, radius), colour)

    def text(self, words: str, x: float, foot: float, height: float, colour: Colour) -> None:
        """Write words centred on `x`."""
        font = cv2.FONT_HERSHEY_DUPLEX
        scale = cv2.getFontScaleFromHeight(font, round(height * self._scale))
        width = cv2.getTextSize(words, font, scale, 2)[0][0] / self._scale
        left, bottom = self._point(x - width / 2, foot)
        origin = left // 16, bottom // 16
        cv2.putText(self.pixels, words, origin, font, scale, _ink(colour), 2, cv2.LINE_AA)

    def shade(self, gain: Floats) -> None:
        """Multiply the colours by a map, which is stretched to fit."""
        fitted = cv2.resize(gain.astype(np.float32), self.pixels.shape[1::-1])
        lit = self.pixels[..., :3] * fitted[..., None]
        self.pixels[..., :3] = np.clip(lit, 0, self.pixels[..., 3:])

    def texture(self) -> Texture:
        return Texture(self.pixels)

    def _point(self, x: float, y: float) -> tuple[int, int]:
        """In the sixteenths of a pixel that OpenCV draws with."""
        scale = self._scale * 16
        return round((x + self.width_m / 2) * scale), round((self.height_m - y) * scale)


def _ink(colour: Colour) -> tuple[float, ...]:
    return (*map(float, colour), 255.0)
