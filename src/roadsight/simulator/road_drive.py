"""A journey along the winding road, which grows as it is driven and can be filmed at any time."""

from bisect import bisect_right
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from roadsight.recordings.base import CONTROLS, Signal
from roadsight.simulator.renderer import Landscape, Lens, Pose, RenderedDrive
from roadsight.simulator.road import NOTICE_M, Junction, Obstacle, Road
from roadsight.simulator.roadside import Roadside
from roadsight.simulator.shapes import Shape
from roadsight.simulator.vehicle import NOSE_M, Car

BASELINE_M = 0.3
Controls = tuple[float, float]
"""Steer and throttle."""

# Journeys on one road share its scenery, and those that nobody films need none.
_roadside = lru_cache(1)(Roadside)


class RoadDrive(RenderedDrive):
    """Before `start_s`, the car is taken to have kept to the centre at its first speed."""

    frame_rate = 20.0
    size = (94, 168)
    cameras = 2
    lens = Lens(height_m=1.5, focal=(100 / 94, 100 / 168), horizon=0.4)

    def __init__(self, road: Road, car: Car, start_s: float = 0.0) -> None:
        self.name, self.road, self.seed = f"road-{road.seed}", road, road.seed
        self.times_s, self.cars, self.duration_s = [start_s], [car], start_s
        self.set_off_s: dict[Junction, float] = {}
        """When each crossing car began to move."""
        self.logged: list[Controls] = []

    @property
    def car(self) -> Car:
        return self.cars[-1]

    @property
    def obstacle(self) -> Obstacle:
        """The next one that the car will meet."""
        return self.road.next_obstacle(self.car.along_m + NOSE_M)

    @property
    def is_giving_way(self) -> bool:
        return self.obstacle in self.set_off_s and self.is_blocked(self.obstacle)

    def is_blocked(self, obstacle: Obstacle) -> bool:
        """Whether a car has yet to finish crossing there."""
        return isinstance(obstacle, Junction) and not obstacle.is_clear(
            self._crossing_for_s(obstacle, self.duration_s)
        )

    def advance(self, controls: Controls, until_s: float, logged: Controls | None = None) -> None:
        """Hold `controls`. The log shows them too, unless `logged` is given."""
        self.cars.append(self.car.driven(self.road, *controls, until_s - self.duration_s))
        self.times_s.append(until_s)
        self.logged.append(logged or controls)
        self.duration_s = until_s
        ahead = self.obstacle
        if isinstance(ahead, Junction) and ahead.along_m - self.car.along_m < NOTICE_M:
            self.set_off_s.setdefault(ahead, until_s)

    @property
    def signals(self) -> Mapping[str, Signal]:
        times_s, values = np.array(self.times_s[:-1]), np.array(self.logged).T
        return {name: Signal(times_s, one) for name, one in zip(CONTROLS, values, strict=True)}

    @property
    def landscape(self) -> Landscape:  # type: ignore[override]
        return _roadside(self.road).landscape

    def car_at(self, time_s: float) -> Car:
        after = bisect_right(self.times_s, time_s)
        if after == 0:
            first = self.cars[0]
            return Car(first.along_m - first.speed_m_s * (self.times_s[0] - time_s))
        if after == len(self.cars):
            return self.car
        (early_s, late_s), pair = (
            self.times_s[after - 1 : after + 1],
            self.cars[after - 1 : after + 1],
        )
        share = (time_s - early_s) / (late_s - early_s)
        return Car(*(early + share * (late - early) for early, late in zip(*pair, strict=True)))

    def scene_at(self, time_s: float) -> tuple[list[Pose], Shape]:
        car = self.car_at(time_s)
        pose = self.road.pose(car.along_m, car.across_m, car.askew)
        ahead = self.road.next_obstacle(car.along_m)
        crossing = (
            {ahead: self._crossing_for_s(ahead, time_s)} if isinstance(ahead, Junction) else {}
        )
        return pose.pair(BASELINE_M), _roadside(self.road).around(car.along_m, crossing)

    def _crossing_for_s(self, junction: Junction, time_s: float) -> float:
        return time_s - self.set_off_s.get(junction, time_s)
