"""A driver who knows exactly where the car is, and the log of its lessons."""

import math
from collections.abc import Iterator

from roadsight.simulator.road import TOP_SPEED_M_S, Hump, Road
from roadsight.simulator.road_drive import Controls, RoadDrive
from roadsight.simulator.textures import Random
from roadsight.simulator.vehicle import FULL_LOCK, Car

_SETTLES_IN_M, _DAMPING = 4.0, 0.9
_COMFORT_M_S2 = 2.2
_BRAKING_PER_S = 0.45
"""The speed that it allows for each metre that is left before an obstacle."""
_HUMP_M_S, _SLOW_BEFORE_HUMP_M, _STOPS_SHORT_M = 2.5, 7.0, 10.0


def expert_controls(drive: RoadDrive, aim_across_m: float = 0.0) -> Controls:
    car = drive.car
    curvature = drive.road.curvature(car.along_m + 1)
    curvature -= 2 * _DAMPING * car.askew / _SETTLES_IN_M
    curvature -= (car.across_m - aim_across_m) / _SETTLES_IN_M**2
    return min(max(curvature / FULL_LOCK, -1.0), 1.0), _fit_speed(drive) / TOP_SPEED_M_S


def begin(road: Road, after: RoadDrive | None = None) -> RoadDrive:
    """A drive from the road's centre at the expert's speed: from its start, or where one ended."""
    along_m, start_s = (after.car.along_m, after.duration_s) if after else (0.0, 0.0)
    drive = RoadDrive(road, Car(along_m), start_s)
    if after:
        drive.set_off_s = after.set_off_s
    drive.cars[0] = Car(along_m, 0.0, 0.0, _fit_speed(drive), road.curvature(along_m))
    return drive


def demonstration(seconds: float, seed: int) -> RoadDrive:
    """The expert's log, in which the car is often led astray.

    A driver who never errs never shows how to recover. So the log holds what the expert wants at
    each moment, while the car sometimes does something else.
    """
    drive = begin(Road(seed, seconds))
    lapses = _lapses(drive.road.random(4), drive.frame_rate)
    for frame in range(1, math.ceil(round(seconds * drive.frame_rate, 6)) + 1):
        aim_across_m, haste = next(lapses)
        steer, throttle = expert_controls(drive, aim_across_m)
        drive.advance((steer, throttle * haste), frame / drive.frame_rate, expert_controls(drive))
    return drive


def _fit_speed(drive: RoadDrive) -> float:
    """What the bend and the obstacle ahead allow."""
    along_m, road = drive.car.along_m, drive.road
    bend = max(abs(road.curvature(along_m + ahead_m)) for ahead_m in (3, 8, 13))
    speed = min(TOP_SPEED_M_S, math.sqrt(_COMFORT_M_S2 / max(bend, 1e-6)))
    obstacle = road.next_obstacle(along_m)
    left_m = obstacle.along_m - along_m
    if isinstance(obstacle, Hump):
        return min(speed, _HUMP_M_S + _BRAKING_PER_S * max(left_m - _SLOW_BEFORE_HUMP_M, 0))
    if obstacle == drive.obstacle and drive.is_blocked(obstacle):
        return min(speed, _BRAKING_PER_S * max(left_m - _STOPS_SHORT_M, 0))
    return speed


def _lapses(random: Random, frame_rate: float) -> Iterator[tuple[float, float]]:
    """For each frame, the line that the car takes, and its share of the expert's throttle."""
    while True:
        yield from [(0.0, 1.0)] * round(random.uniform(1.0, 3.0) * frame_rate)
        haste = random.choice([1.0, 0.0, 0.5, 1.4], p=[0.55, 0.1, 0.15, 0.2])
        aim_across_m = random.choice([-1, 1]) * random.uniform(0.4, 1.3)
        yield from [(aim_across_m, haste)] * round(random.uniform(0.5, 1.8) * frame_rate)
