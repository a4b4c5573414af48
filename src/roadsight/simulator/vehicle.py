"""A car that obeys steer and throttle, and never skids."""

import math
from typing import NamedTuple

from roadsight.simulator.road import TOP_SPEED_M_S, Road

FULL_LOCK = 1 / 7
"""The curvature, in radians a metre, at a steer of 1."""
NOSE_M = 3.0
"""The car meets an obstacle when its cameras are this far from the obstacle's middle."""
_STEERING_LAG_S, _SPEED_LAG_S = 0.08, 0.5


class Car(NamedTuple):
    along_m: float = 0.0
    across_m: float = 0.0
    """To the right of the road's centre."""
    askew: float = 0.0
    """Radians to the right of the road's heading."""
    speed_m_s: float = 0.0
    curvature: float = 0.0

    def driven(self, road: Road, steer: float, throttle: float, seconds: float) -> Car:
        """Both controls stop at -1 and 1. A negative throttle brakes harder, and never reverses."""
        speed = _approach(self.speed_m_s, TOP_SPEED_M_S, throttle, seconds / _SPEED_LAG_S)
        speed = max(speed, 0.0)
        curvature = _approach(self.curvature, FULL_LOCK, steer, seconds / _STEERING_LAG_S)
        moved_m = seconds * (self.speed_m_s + speed) / 2
        bend = road.curvature(self.along_m + moved_m / 2)
        on_m = moved_m * math.cos(self.askew) / (1 - bend * self.across_m)
        turn = moved_m * (self.curvature + curvature) / 2 - on_m * bend
        across_m = self.across_m + moved_m * math.sin(self.askew + turn / 2)
        return Car(self.along_m + on_m, across_m, self.askew + turn, speed, curvature)


def _approach(value: float, full: float, control: float, lags: float) -> float:
    aim = full * min(max(control, -1.0), 1.0)
    return aim + (value - aim) * math.exp(-lags)
