"""Drawing a scene from a level camera: a sky, a ground plane, then faces from far to near."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import cv2
import numpy as np

from roadsight.core.model import Floats, Pixels
from roadsight.recordings.base import Frame, Recording, Size
from roadsight.simulator.shapes import Shape, turning
from roadsight.simulator.textures import Texture

SKY_RISE = 0.6
"""The tangent of the elevation at the top of a sky texture."""
_NEAREST_M = 0.2
_LEAST_SHARE = 5e-5
"""Faces that cover less of the picture are most of a street's faces, and are not drawn."""
_BACKWARD = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
_CLEARNESS = np.tile(np.array([0, 0, 0, -1, 255], np.float32), (4, 1))


@dataclass(frozen=True, kw_only=True)
class Lens:
    """A pinhole that looks level from `height_m` above the ground."""

    height_m: float
    focal: tuple[float, float]
    """In picture heights and in picture widths, so that any size shows the same view."""
    horizon: float
    """The share of the picture that lies above the horizon."""

    def matrix(self, size: Size) -> Floats:
        """Maps a point that is right of, above and ahead of the camera to a pixel."""
        height, width = size
        across = [self.focal[1] * width, 0, width / 2 - 0.5]
        down = [0, -self.focal[0] * height, self.horizon * height - 0.5]
        return np.array([across, down, [0, 0, 1]])


@dataclass(frozen=True)
class Pose:
    x: float
    z: float
    heading: float = 0.0
    """Radians clockwise from the z axis."""

    def beside(self, right_m: float) -> Pose:
        x, z = self.x + right_m * np.cos(self.heading), self.z - right_m * np.sin(self.heading)
        return Pose(x, z, self.heading)

    def pair(self, baseline_m: float) -> list[Pose]:
        """The left and right cameras of a stereo rig."""
        return [self.beside(-baseline_m / 2), self.beside(baseline_m / 2)]


@dataclass(frozen=True, kw_only=True)
class Landscape:
    sky: Texture
    """Once round the horizon, at infinite distance."""
    ground: Texture
    ground_m: tuple[float, float]
    """The ground repeats after this far in x and in z."""
    straight: bool
    """Whether cameras only look along z, which lets the ground stay sharp across the view."""
    haze: tuple[int, int, int]
    haze_m: float
    seen_m: tuple[float, float]
    """Things fade out as they come nearer than the first distance or pass the second."""


class RenderedDrive(Recording):
    """A recording that is drawn on demand, at exactly the instant and size asked for."""

    lens: Lens
    landscape: Landscape

    @abstractmethod
    def scene_at(self, time_s: float) -> tuple[list[Pose], Shape]:
        """Where each camera is, and what stands around it."""

    def frames_at(self, times_s: Iterable[float], size: Size | None = None) -> Iterator[Frame]:
        for asked_s in times_s:
            time_s = min(max(float(asked_s), 0.0), self.duration_s)
            yield Frame(time_s, self.views(time_s, size or self.size, self.cameras))

    def views(self, time_s: float, size: Size, cameras: int) -> Pixels:
        """(camera, height, width, 3), from the first few cameras."""
        poses, things = self.scene_at(time_s)
        return np.stack(
            [render(self.landscape, things, self.lens, p, size) for p in poses[:cameras]]
        )


def render(landscape: Landscape, things: Shape, lens: Lens, pose: Pose, size: Size) -> Pixels:
    picture = np.empty((*size, 4), np.uint8)
    skyline = int(np.clip(np.ceil(lens.horizon * size[0] - 0.4), 1, size[0]))
    picture[:skyline] = _sky(landscape.sky, lens, pose.heading, size, skyline)
    if skyline < size[0]:
        _draw_ground(picture, skyline, landscape, lens, pose)
    _draw_things(picture, things, landscape, lens, pose)
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB), np.uint8)


def _half_octaves(texels_per_pixel: Floats) -> list:
    return np.round(2 * np.log2(np.clip(texels_per_pixel, 1, 4096))).astype(int).tolist()


@lru_cache(8)
def _sky_rays(lens: Lens, size: Size, rows: int) -> tuple[Floats, Floats]:
    """Each pixel's bearing in turns, and its place from the sky's top (0) to the horizon (1)."""
    row, column = np.mgrid[:rows, : size[1]]
    right, up, _ = np.tensordot(np.linalg.inv(lens.matrix(size)), [column, row, row * 0 + 1], 1)
    drop = np.clip(1 - up / np.hypot(1, right) / SKY_RISE, 0, 1)
    return (np.arctan(right) / (2 * np.pi)).astype(np.float32), drop.astype(np.float32)


@lru_cache(1)
def _sky(sky: Texture, lens: Lens, heading: float, size: Size, rows: int) -> np.ndarray:
    spans = np.array([2 * np.pi * lens.focal[1] * size[1], SKY_RISE * lens.focal[0] * size[0]])
    texels = sky.shrunk(*_half_octaves(sky.pixels.shape[1::-1] / spans))
    bearing, drop = _sky_rays(lens, size, rows)
    x = (bearing + np.float32((heading / (2 * np.pi) + 0.5) % 1)) * texels.shape[1]
    y = drop * (len(texels) - 1)
    return cv2.remap(texels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


@lru_cache(8)
def _ground_rows(
    landscape: Landscape, lens: Lens, size: Size, skyline: int
) -> tuple[list[tuple[int, int, Pixels]], Pixels, Pixels]:
    """Bands of rows that share a texture size, and each row's clearness and haze."""
    matrix = lens.matrix(size)
    below = np.arange(skyline, size[0]) - matrix[1, 2]
    distance = -matrix[1, 1] * lens.height_m / below
    footprint = np.stack([distance / matrix[0, 0], distance / below], 1)
    if not landscape.straight:
        footprint[:] = np.sqrt(footprint.prod(1, keepdims=True))
    levels = _half_octaves(footprint * landscape.ground.pixels.shape[1::-1] / landscape.ground_m)
    edges = [0, *(row for row in range(1, len(levels)) if levels[row] != levels[row - 1])]
    bands = [
        (skyline + top, skyline + foot, landscape.ground.shrunk(*levels[top]))
        for top, foot in pairwise([*edges, len(levels)])
    ]
    clear = np.exp(-distance / landscape.haze_m)[:, None, None] * np.ones((size[1], 4))
    haze = (1 - clear) * [*landscape.haze, 255]
    return bands, (clear * 255).round().astype(np.uint8), haze.round().astype(np.uint8)


def _draw_ground(
    picture: Pixels, skyline: int, landscape: Landscape, lens: Lens, pose: Pose
) -> None:
    size = picture.shape[0], picture.shape[1]
    bands, clear, haze = _ground_rows(landscape, lens, size, skyline)
    wide, long = landscape.ground_m
    x, z = (pose.x + wide / 2) % wide, pose.z % long
    meeting = np.array([[lens.height_m, -x, 0], [0, -z, lens.height_m], [0, -1, 0]])
    to_ground = meeting @ turning(pose.heading).T @ np.linalg.inv(lens.matrix(size))
    for top, foot, texels in bands:
        rows, columns = texels.shape[:2]
        mapping = np.array([[columns / wide, 0, -0.5], [0, rows / long, -0.5], [0, 0, 1]])
        mapping = mapping @ to_ground
        mapping[:, 2] += top * mapping[:, 1]
        band = picture[top:foot]
        cv2.warpPerspective(texels, mapping, band.shape[1::-1], band, _BACKWARD, cv2.BORDER_WRAP)
    ground = picture[skyline:]
    cv2.add(cv2.multiply(ground, clear, scale=1 / 255), haze, ground)


def _draw_things(
    picture: Pixels, things: Shape, landscape: Landscape, lens: Lens, pose: Pose
) -> None:
    size = picture.shape[0], picture.shape[1]
    offsets = things.anchors - [pose.x, pose.z]
    distance = np.hypot(*offsets.T)
    near, far = landscape.seen_m
    opacity = np.minimum(2 * distance / near - 1, 5 * (1 - distance / far)).clip(0, 1)
    chosen = np.flatnonzero(opacity > 0)
    chosen = chosen[np.lexsort((-distance[chosen], things.layers[chosen]))]

    to_camera = turning(-pose.heading)
    geometry = things.geometry[chosen]
    geometry = np.where(things.turns[chosen, None, None], geometry, geometry @ to_camera)
    geometry[:, 0] += np.insert(offsets[chosen], 1, -lens.height_m, axis=1) @ to_camera
    projected = geometry @ lens.matrix(size).T
    boxes, spans = _outlines(projected, size)
    shown = (np.linalg.det(geometry) < -1e-6) & (boxes[:, 2:] > boxes[:, :2]).all(1)
    shown &= spans.prod(1) > _LEAST_SHARE * size[0] * size[1]
    chosen, boxes, spans = chosen[shown], boxes[shown], spans[shown]

    textures = [things.textures[index] for index in chosen]
    full = np.array([texture.pixels.shape[1::-1] for texture in textures]).reshape(-1, 2)
    to_face = np.linalg.inv(projected[shown][:, [1, 2, 0]].transpose(0, 2, 1))
    to_face[:, :, 2] += (to_face[:, :, :2] @ boxes[:, :2, None])[..., 0]
    clear = np.exp(-distance[chosen] / landscape.haze_m)
    airs = np.eye(4) * clear[:, None, None]
    airs[:, :, 3] = (1 - clear[:, None]) * [*landscape.haze, 0] / 255 + [0, 0, 0, 1]
    airs *= opacity[chosen, None, None]
    for texture, level, mapping, (left, top, right, foot), air in zip(
        textures, _half_octaves(full / spans), to_face, boxes.tolist(), airs, strict=True
    ):
        _paint(picture[top:foot, left:right], texture, level, mapping, air)


def _outlines(projected: Floats, size: Size) -> tuple[np.ndarray, Floats]:
    """Each face's box in the picture, and how many pixels its two sides span."""
    corners = np.array([[1, 0, 0], [1, 1, 0], [1, 1, 1], [1, 0, 1]]) @ projected
    # A corner behind the camera slides along both of its edges until it is in front.
    starts = np.concatenate([corners, corners], 1)
    ends = corners[:, [1, 2, 3, 0, 3, 0, 1, 2]]
    slide = (_NEAREST_M - starts[..., 2:]) / np.maximum(ends[..., 2:] - starts[..., 2:], 1e-9)
    points = starts + slide.clip(0, 1) * (ends - starts)
    ahead = points[..., 2:] > _NEAREST_M * 0.999
    pixels = points[..., :2] / np.maximum(points[..., 2:], _NEAREST_M)
    low = np.floor(np.where(ahead, pixels, np.inf).min(1)) - 1
    high = np.ceil(np.where(ahead, pixels, -np.inf).max(1)) + 2
    boxes = np.concatenate([low, high], 1).clip(0, [*size[::-1], *size[::-1]]).astype(int)

    centre = corners.mean(1, keepdims=True)
    depth = np.maximum(centre[..., 2:], _NEAREST_M)
    sides = projected[:, 1:, :2] - projected[:, 1:, 2:] * centre[..., :2] / depth
    sides /= depth
    lengths = np.hypot(sides[..., 0], sides[..., 1])
    area = np.abs(np.linalg.det(sides))[:, None]
    # A slanted side may be long and still cover few pixels, so take the width of the face.
    return boxes, np.maximum(np.minimum(lengths, 2 * area / (lengths[:, ::-1] + 1e-9)), 1e-3)


def _paint(area: Pixels, texture: Texture, level: list[int], mapping: Floats, air: Floats) -> None:
    texels = texture.shrunk(*level)
    rows, columns = texels.shape[:2]
    # Solid faces overlap their neighbours by half a texel, or light would show at each seam.
    spare, start = (1, 0.0) if texture.solid else (0, -0.5)
    scale = np.array([[columns - spare, 0, start], [0, rows - spare, start], [0, 0, 1]])
    paint = cv2.warpPerspective(texels, scale @ mapping, area.shape[1::-1], flags=_BACKWARD)
    paint = cv2.transform(paint, air)
    cv2.add(cv2.multiply(area, cv2.transform(paint, _CLEARNESS), scale=1 / 255), paint, area)
