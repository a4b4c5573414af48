"""One drive under a safety driver, who puts the car back on the road after each fault."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from roadsight.core.progress import tracked
from roadsight.simulator.expert import begin
from roadsight.simulator.road import HUMP_LIMIT_M_S, Hump, Obstacle, Road
from roadsight.simulator.road_drive import Controls, RoadDrive

INTERVENTION_S = 6.0
OFF_CENTRE_M = 1.0
"""With the six seconds, this is how Bojarski et al. (2016) define autonomy."""
STALL_S, STALL_M = 5.0, 2.5
"""A parked car never leaves the road, so a car that gets less far in this time is taken over."""

STRAYED, HIT, JOLTED, STALLED = CAUSES = (
    "left the centre",
    "hit a crossing car",
    "took a hump too fast",
    "stalled",
)

Driver = Callable[[RoadDrive], Controls]


class NoControls(Exception):
    """The driver gave nothing that a car can obey, which ends the drive."""


@dataclass
class Trial:
    legs: list[RoadDrive]
    """Each intervention begins a new one."""
    causes: list[str] = field(default_factory=list)
    """Why each leg but the last was ended."""
    ended: str | None = None
    """Why the drive stopped early, if it did."""

    @property
    def road(self) -> Road:
        return self.legs[0].road

    @property
    def seconds(self) -> float:
        return self.legs[-1].duration_s

    def path(self) -> pd.DataFrame:
        """A row for each decision: where it took the car, and any intervention there."""
        rows = []
        for leg, cause in zip(self.legs, [*self.causes, ""], strict=True):
            for time_s, car, controls in zip(
                leg.times_s[1:], leg.cars[1:], leg.logged, strict=True
            ):
                pose = self.road.pose(car.along_m, car.across_m)
                place = pose.x, pose.z, car.along_m, car.across_m, car.speed_m_s
                rows.append((time_s, *place, *controls, cause if car is leg.car else ""))
        columns = "time_s x_m y_m distance_m cross_track_m speed_m_s steer throttle intervention"
        return pd.DataFrame(rows, columns=columns.split())

    def metrics(self) -> dict[str, Any]:
        """A drive that ended early has no autonomy."""
        across_m = np.abs([car.across_m for leg in self.legs for car in leg.cars[1:]] or [0.0])
        distance_m, count = self.legs[-1].car.along_m, len(self.causes)
        autonomy = 0.0 if self.ended else max(0.0, 1 - INTERVENTION_S * count / self.seconds)
        return {
            "autonomy": round(autonomy, 4),
            "interventions": count,
            "interventions_by_cause": {cause: self.causes.count(cause) for cause in CAUSES},
            "distance_m": round(distance_m, 1),
            "mean_speed_m_s": round(distance_m / self.seconds, 3) if self.seconds else 0.0,
            "cross_track_mean_m": round(float(across_m.mean()), 3),
            "cross_track_rms_m": round(float(np.sqrt(np.mean(across_m**2))), 3),
            "cross_track_max_m": round(float(across_m.max()), 3),
            "ended": self.ended,
        }


def run_trial(driver: Driver, road: Road, seconds: float, tick_s: float, label: str) -> Trial:
    trial = Trial([begin(road)])
    moved_at_s, moved_to_m = 0.0, 0.0
    for tick in tracked(label, range(1, int(np.ceil(round(seconds / tick_s, 6))) + 1)):
        drive = trial.legs[-1]
        obstacle = drive.obstacle
        try:
            drive.advance(driver(drive), min(tick * tick_s, seconds))
        except NoControls as fault:
            trial.ended = f"after {drive.duration_s:.2f} s, {fault}"
            break
        cause = _fault(drive, obstacle)
        if not cause and drive.duration_s - moved_at_s > STALL_S:
            cause = STALLED
        if cause:
            trial.causes.append(cause)
            trial.legs.append(begin(road, after=drive))
        if cause or drive.car.along_m - moved_to_m >= STALL_M or drive.is_giving_way:
            moved_at_s, moved_to_m = drive.duration_s, drive.car.along_m
    return trial


def _fault(drive: RoadDrive, was_ahead: Obstacle) -> str | None:
    if drive.obstacle != was_ahead:
        if drive.is_blocked(was_ahead):
            return HIT
        if isinstance(was_ahead, Hump) and drive.car.speed_m_s > HUMP_LIMIT_M_S:
            return JOLTED
    return STRAYED if abs(drive.car.across_m) > OFF_CENTRE_M else None
