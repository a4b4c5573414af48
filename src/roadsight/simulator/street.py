"""A dashcam drive from an empty country road into a busy shopping street."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from roadsight.simulator import cars, nature, town
from roadsight.simulator.people import Person
from roadsight.simulator.renderer import Landscape, Lens, Pose, RenderedDrive
from roadsight.simulator.shapes import Shape, join
from roadsight.simulator.textures import Random

_SPEEDS_M_S = {0: 17.0, 7: 17.0, 12: 11.0, 17: 7.0, 24: 2.5}
_HOUSES_M, _SHOPS_M, _CROWD_M, _END_M = 165.0, 205.0, 215.0, 380.0
_LANE_X = town.LANE_M / 2


@dataclass(frozen=True)
class _Walk:
    """A person who is at x and z at `time_s`, and keeps a steady pace."""

    person: Person
    time_s: float
    x: float
    z: float
    pace_x: float = 0.0
    pace_z: float = 0.0

    def at(self, time_s: float) -> Shape:
        since_s = time_s - self.time_s
        x = self.x + self.pace_x * since_s
        walked_m = np.hypot(self.pace_x, self.pace_z) * since_s + self.z
        pose = self.person.walking(walked_m, int(np.sign(self.pace_x)))
        return pose.moved(x, self.z + self.pace_z * since_s)


class StreetDrive(RenderedDrive):
    """The seed changes the buildings, cars and people, but not the course of the drive."""

    name = "synthetic-street"
    duration_s = 24.0
    frame_rate = 15.0
    size = (360, 640)
    lens = Lens(height_m=1.35, focal=(470 / 360, 470 / 640), horizon=0.52)

    def __init__(self, seed: int = 0) -> None:
        random = np.random.default_rng(seed)
        self._times = np.linspace(0, self.duration_s, 2401)
        speeds = np.interp(self._times, list(_SPEEDS_M_S), list(_SPEEDS_M_S.values()))
        self._travelled = np.cumsum(speeds) * self._times[1]
        self.landscape = Landscape(
            sky=nature.sky(random, (192, 2048), hills=0.1),
            ground=town.road(random),
            ground_m=town.ROAD_TILE_M,
            straight=True,
            haze=(176, 190, 198),
            haze_m=420,
            seen_m=(0.2, 260),
        )
        fleet = [cars.car(random, paint) for paint in cars.PAINTS]
        crossings = [self._z(17.5) + 9, self._z(self.duration_s) + 7]
        self._fixed = join(
            [
                *_countryside(random),
                *_buildings(random),
                *_kerbside(random, fleet, crossings),
            ]
        )
        # Each oncoming car is placed by when it passes, so that none meets people on a crossing.
        self._oncoming = [
            (fleet[random.integers(len(fleet))].turned(np.pi), time_s)
            for time_s in (10.0, 12.2, 13.4, 14.6, 20.2, 21.3)
        ]
        self._walks = list(self._people(random, crossings))

    def scene_at(self, time_s: float) -> tuple[list[Pose], Shape]:
        z = self._z(time_s)
        things = [self._fixed]
        for car, passes_s in self._oncoming:
            things.append(car.moved(-_LANE_X, self._z(passes_s) + 8 * (passes_s - time_s)))
        for walk in self._walks:
            on_street = abs(walk.x + walk.pace_x * (time_s - walk.time_s)) < town.FRONTAGE_M
            if on_street and -15 < walk.z - z < 110:
                things.append(walk.at(time_s))
        return [Pose(_LANE_X + 0.1 * np.sin(0.7 * time_s), z)], join(things)

    def _z(self, time_s: float) -> float:
        return float(np.interp(time_s, self._times, self._travelled))

    def _people(self, random: Random, crossings: list[float]) -> Iterator[_Walk]:
        people = [Person(random) for _ in range(14)]
        for number, z in enumerate(random.triangular(_CROWD_M - 25, 285, 310, 60)):
            x = random.choice([-1, 1]) * random.uniform(town.KERB_M + 0.5, town.FRONTAGE_M - 0.6)
            pace = random.choice([-1, 1]) * random.uniform(1.0, 1.5)
            yield _Walk(people[number % len(people)], 20, x, z, pace_z=pace)
        # The first group has left the car's lane when it gets there; it slows for the second.
        for person, x in zip(people, (3.4, 4.1, 5.2), strict=False):
            yield _Walk(person, 18.0, x, crossings[0] + random.uniform(-1, 1), pace_x=1.4)
        for person, x in zip(people[::-1], np.linspace(-3.0, 7.5, 11), strict=False):
            pace = random.uniform(1.1, 1.5) * (1 if x < -1 or x > 6 else -1)
            yield _Walk(person, 23.5, x, crossings[1] + random.uniform(-1.5, 1.5), pace_x=pace)


def _countryside(random: Random) -> Iterator[Shape]:
    plants = [nature.tree(random, 9.0) for _ in range(3)] + [nature.tree(random, 1.8, trunk=0)]
    for z in random.uniform(10, _HOUSES_M - 12, 34):
        x = random.choice([-1, 1]) * random.uniform(13, 60)
        yield plants[random.integers(len(plants))].scaled(random.uniform(0.7, 1.2)).moved(x, z)
    for z in np.arange(_HOUSES_M + 8, _END_M, 19):
        yield plants[random.integers(3)].scaled(0.7).moved(random.choice([-6.3, 6.3]), z)


def _buildings(random: Random) -> Iterator[Shape]:
    for side in (-1, 1):
        z = _HOUSES_M + random.uniform(0, 10)
        while z < _END_M:
            shops, length = z > _SHOPS_M, random.uniform(11, 17)
            storeys = int(random.integers(3, 7)) if shops else 2
            block = town.building(random, side, length, storeys, shops)
            yield block.moved(side * (town.FRONTAGE_M + (0 if shops else 2)), z + length / 2)
            z += length + (0 if shops else 5)


def _kerbside(random: Random, fleet: list[Shape], crossings: list[float]) -> Iterator[Shape]:
    for side in (-1, 1):
        lamp = town.lamp(side)
        for z in np.arange(_HOUSES_M + 6 * side, _END_M, 26):
            yield lamp.moved(side * (town.KERB_M + 0.4), z)
        for z in np.arange(_HOUSES_M + 5, _END_M - 70, 5.9):
            clear = min(abs(z - crossing) for crossing in crossings) > 6
            if clear and random.random() < (0.85 if z > _SHOPS_M else 0.3):
                parked = fleet[random.integers(len(fleet))].turned(np.pi * (side < 0))
                yield parked.moved(side * (town.KERB_M - 1.1), z)
        for z in crossings:
            yield town.crossing_sign().moved(side * (town.KERB_M + 0.3), z - 2)
    for z in crossings:
        yield town.crossing().moved(0, z)
