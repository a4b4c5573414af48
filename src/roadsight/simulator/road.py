"""A winding road and its obstacles. Places on it are metres along it and right of its centre."""

from bisect import bisect_right
from dataclasses import dataclass

import numpy as np

from roadsight.core.model import Floats
from roadsight.simulator.courses import integral, require_length, wander
from roadsight.simulator.renderer import Pose
from roadsight.simulator.textures import Random

WIDTH_M = 4.4
TOP_SPEED_M_S = 10.0
HUMP_LIMIT_M_S = 5.0
NOTICE_M = 36.0
"""A crossing car sets off when the driver is this near, so every driver has to give way."""
_WAITS_AT_M, _CLEAR_AT_M = 7.5, 3.6
_FASTEST_M_S = 1.2 * TOP_SPEED_M_S
"""A car that cuts its corners gains on the centre line."""
_SPARE_M = 400.0
"""Road beyond both ends of a drive, to be seen and to have come from."""
_STEPS_PER_M = 4
_SHORTEST_BEND_M = 95.0
_MOST_HEADING = 1.15
"""Under a right angle, so that the road never meets itself."""
_BETWEEN_OBSTACLES_M = (65.0, 130.0)


@dataclass(frozen=True)
class Hump:
    along_m: float


@dataclass(frozen=True)
class Junction:
    """A car waits in a side road, and then creeps across."""

    along_m: float
    way: int
    """1 if it crosses to the right, and -1 to the left."""
    pace_m_s: float

    def across_m(self, since_s: float) -> float:
        """Where the crossing car is, this long after it set off."""
        return self.way * (self.pace_m_s * max(since_s, 0) - _WAITS_AT_M)

    def is_clear(self, since_s: float) -> bool:
        return self.way * self.across_m(since_s) > _CLEAR_AT_M


Obstacle = Hump | Junction


class Road:
    """The seed sets the bends and the obstacles, whatever the length.

    Test roads are a family of their own, so no log shows one, whichever seed it was made with.
    """

    def __init__(self, seed: int, seconds: float, *, for_test: bool = False) -> None:
        """No car reaches its end in `seconds`."""
        require_length(seconds)
        self.seed, self._for_test = seed, for_test
        random, length_m = self.random(1), _FASTEST_M_S * seconds
        self._along = np.arange(-_SPARE_M, length_m + _SPARE_M, 1 / _STEPS_PER_M)
        bends = _MOST_HEADING * wander(random, self._along, _SHORTEST_BEND_M)
        self._curvature = np.gradient(bends) * _STEPS_PER_M
        # Roads run every way, so that the hills are no guide to steering.
        self._heading = bends + random.uniform(0, 2 * np.pi)
        self._x = integral(np.sin(self._heading), _STEPS_PER_M)
        self._z = integral(np.cos(self._heading), _STEPS_PER_M)
        self.obstacles: list[Obstacle] = []
        along_m = 0.0
        while along_m < self._along[-1]:
            for is_hump in random.permutation([True, False]):
                along_m += random.uniform(*_BETWEEN_OBSTACLES_M)
                way, pace_m_s = int(random.choice([-1, 1])), random.uniform(1.8, 2.6)
                self.obstacles.append(
                    Hump(along_m) if is_hump else Junction(along_m, way, pace_m_s)
                )

    def random(self, *purpose: int) -> Random:
        """A stream of numbers that belongs to this road and to one purpose."""
        return np.random.default_rng([self.seed, self._for_test, *purpose])

    def curvature(self, along_m: float) -> float:
        """In radians a metre, to the right."""
        return self._at(self._curvature, along_m)

    def pose(self, along_m: float, across_m: float = 0.0, askew: float = 0.0) -> Pose:
        x, z, heading = (self._at(track, along_m) for track in (self._x, self._z, self._heading))
        beside = Pose(x, z, heading).beside(across_m)
        return Pose(beside.x, beside.z, heading + askew)

    def next_obstacle(self, along_m: float) -> Obstacle:
        return self.obstacles[bisect_right(self.obstacles, along_m, key=lambda one: one.along_m)]

    def _at(self, track: Floats, along_m: float) -> float:
        return float(np.interp(along_m, self._along, track))
