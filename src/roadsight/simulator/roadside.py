"""What the winding road looks like: its surface, its obstacles and the land beside it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from roadsight.simulator import cars, nature
from roadsight.simulator.renderer import Landscape
from roadsight.simulator.road import WIDTH_M, Hump, Junction, Road
from roadsight.simulator.shapes import Layer, Shape, cutout, join, patch
from roadsight.simulator.textures import Canvas, Random, Texture, opaque, rough_noise

_SEEN_M = 55.0
_SLAB_M = 2.5
_BLOCK_M = 25.0
"""Scenery is made a block at a time, so a road of any length takes little memory."""
_PLANTS_A_BLOCK = 5
_SIDE_ROAD_M = 13.0


class Roadside:
    def __init__(self, road: Road) -> None:
        self._road = road
        random = road.random(2)
        self.landscape = Landscape(
            sky=nature.sky(random, (64, 768), hills=0.2),
            ground=nature.meadow(random),
            ground_m=(32, 32),
            straight=False,
            haze=(150, 166, 168),
            haze_m=160,
            seen_m=(0.2, _SEEN_M),
        )
        grey = random.uniform(72, 108)
        # Slabs overlap, or the outside of a bend would show gaps.
        self._slab = patch(_asphalt(random, grey, 226), WIDTH_M, _SLAB_M + 0.5, Layer.MARKINGS)
        self._side_road = patch(_asphalt(random, grey, grey), _SIDE_ROAD_M, 4, Layer.MARKINGS)
        self._plants = [nature.tree(random, 7), nature.tree(random, 1.6, trunk=0)]
        self._fleet = [cars.car(random, paint) for paint in cars.PAINTS]
        self._hump = patch(_chevrons(), WIDTH_M, 2.0, Layer.SHADOWS)
        self._beacon = _beacon()
        self._near: tuple[int, Shape] | None = None
        self._blocks: dict[int, Shape] = {}

    def around(self, along_m: float, crossing_for_s: Mapping[Junction, float]) -> Shape:
        """What can be seen from a place, given how long ago each crossing car set off."""
        block = int(along_m // _BLOCK_M)
        if self._near is None or self._near[0] != block:
            numbers = range(block - 1, block + int(_SEEN_M // _BLOCK_M) + 3)
            self._blocks = {k: self._blocks.get(k) or join([*self._block(k)]) for k in numbers}
            self._near = block, join(list(self._blocks.values()))
        things = [self._near[1]]
        for junction, since_s in crossing_for_s.items():
            car = self._fleet[int(junction.along_m) % len(self._fleet)]
            turned = car.turned(junction.way * np.pi / 2)
            things.append(self._placed(turned, junction.along_m, junction.across_m(since_s)))
        return join(things)

    def _block(self, number: int) -> Iterator[Shape]:
        start_m, end_m = number * _BLOCK_M, (number + 1) * _BLOCK_M
        for along_m in np.arange(start_m, end_m, _SLAB_M):
            yield self._placed(self._slab, along_m, 0)
        obstacle = self._road.next_obstacle(start_m)
        if obstacle.along_m <= end_m and isinstance(obstacle, Hump):
            yield self._placed(self._hump, obstacle.along_m, 0)
            for side, on_m in [(-1, 0), (1, 0), (-1, 4), (1, 4)]:
                yield self._placed(self._beacon, obstacle.along_m + on_m, side * WIDTH_M * 0.6)
        elif obstacle.along_m <= end_m:
            for side in (-1, 1):
                across_m = side * (WIDTH_M + _SIDE_ROAD_M) / 2
                yield self._placed(self._side_road, obstacle.along_m, across_m)
        random = self._road.random(3, number % 2**32)
        for along_m in random.uniform(start_m, end_m, _PLANTS_A_BLOCK):
            plant = self._plants[random.integers(2)].scaled(random.uniform(0.7, 1.3))
            across_m = random.choice([-1, 1]) * random.uniform(5.5, 16)
            # Nothing may hide a crossing car from a driver who has to give way to it.
            ahead = self._road.next_obstacle(along_m - 5)
            if isinstance(ahead, Hump) or ahead.along_m - along_m > 20:
                yield self._placed(plant, along_m, across_m)

    def _placed(self, shape: Shape, along_m: float, across_m: float) -> Shape:
        pose = self._road.pose(along_m, across_m)
        # A face that looks at the camera must not be turned as well.
        turned = np.where(
            shape.turns[:, None, None], shape.geometry, shape.turned(pose.heading).geometry
        )
        return replace(shape, geometry=turned).moved(pose.x, pose.z)


def _asphalt(random: Random, grey: float, edge_lines: float) -> Texture:
    shape = (96, 144)
    colours = np.full((*shape, 3), (grey, grey, grey + 4), np.float32)
    colours *= 1 + 0.06 * rough_noise(random, shape, (3, 4), 4, 0.9)[..., None]
    colours[:, 3:9] = colours[:, -9:-3] = edge_lines
    return opaque(colours)


def _chevrons() -> Texture:
    row, column = np.ogrid[:64, :144]
    yellow = (np.abs(column - 71.5) + row // 2) % 36 < 24
    return opaque(np.where(yellow[..., None], (240.0, 200, 30), 30.0))


def _beacon() -> Shape:
    """A striped board that marks a hump from afar."""
    canvas = Canvas(0.7, 1.8, 80)
    for band in range(5):
        canvas.box(-0.32, 0.35 * band, 0.64, 0.35, (238, 236, 230) if band % 2 else (236, 84, 20))
    return cutout(canvas)
