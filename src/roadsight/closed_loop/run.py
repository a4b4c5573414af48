"""A model's drive beside the expert's and a straight car's, and again under each condition."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from roadsight.closed_loop import verdicts
from roadsight.closed_loop.model_driver import ModelDriver, tick_s
from roadsight.closed_loop.trial import Trial, run_trial
from roadsight.core.errors import InputError, name_some
from roadsight.core.model import VideoModel
from roadsight.probing.conditions import (
    FASTER,
    FROZEN_NEWEST,
    REMOVED,
    REVERSED,
    SHUFFLED,
    SLOWER,
    SWAPPED,
    UNCHANGED,
    Condition,
    plan_conditions,
)
from roadsight.simulator.expert import expert_controls
from roadsight.simulator.road import Road
from roadsight.simulator.road_drive import Controls, RoadDrive

CONDITIONS = {
    "reversed": REVERSED,
    "shuffled": SHUFFLED,
    "frozen": FROZEN_NEWEST,
    "slower": SLOWER,
    "faster": FASTER,
    "stereo swapped": SWAPPED,
    "stereo removed": REMOVED,
}


@dataclass(repr=False)
class DriveResult:
    metrics: dict[str, Any]
    """As in metrics.json."""
    trials: dict[str, Trial]
    """The drives of `model`, `expert` and `straight`, and of each condition."""

    @property
    def path(self) -> pd.DataFrame:
        """A row for each of the model's decisions."""
        return self.trials["model"].path()

    @property
    def table(self) -> pd.DataFrame:
        """A row of measures for each drive."""
        own = self.metrics
        rows = {"model": own, "expert": own["expert"], "straight": own["straight"]}
        rows |= own.get("conditions", {})
        columns = [key for key in own["expert"] if key != "interventions_by_cause"]
        return pd.DataFrame(rows.values(), pd.Index(list(rows), name="drive"), columns)

    def __repr__(self) -> str:
        lines = [
            f"  {name:15} autonomy {row['autonomy']:.2f}, interventions {row['interventions']:3}, "
            f"{row['distance_m']:5,.0f} m, {row['cross_track_mean_m']:.2f} m from the centre"
            for name, row in self.table.iterrows()
        ]
        skipped = [f"Skipped. {why}" for why in self.metrics.get("skipped", [])]
        cues = self.metrics.get("cues", [])
        return "\n".join([self.metrics["verdict"], *lines, *skipped, *cues])


def run_drive(
    model: VideoModel, name: str, *, seed: int, seconds: float, probe: bool
) -> DriveResult:
    if "steer" not in model.outputs:
        raise InputError(
            f"{name}: this gives {name_some(model.outputs)}, and a model needs an output named "
            "steer in order to drive."
        )
    road = Road(seed, seconds, for_test=True)

    def drive(condition: Condition, label: str) -> Trial:
        driver = ModelDriver(model, condition, seed)
        return run_trial(driver, road, seconds, tick_s(model.spec), label)

    trials = {"model": drive(UNCHANGED, "Driving")}
    if trials["model"].ended:
        raise InputError(f"{name}: the drive ended {trials['model'].ended}.")
    for baseline, driver in (("expert", expert_controls), ("straight", _straight_on)):
        trials[baseline] = run_trial(driver, road, seconds, 1 / RoadDrive.frame_rate, baseline)

    def measure(trial: str) -> dict[str, Any]:
        driven_m, expert_m = (trials[one].legs[-1].car.along_m for one in (trial, "expert"))
        return trials[trial].metrics() | {"share_of_expert_speed": round(driven_m / expert_m, 3)}

    own = measure("model")
    metrics = {
        "version": 1,
        "model": name,
        "seed": seed,
        "seconds": seconds,
        "throttle_by": "model" if "throttle" in model.outputs else "expert",
        "verdict": verdicts.how_it_drove(own, seconds, "throttle" in model.outputs),
        **own,
        "expert": measure("expert"),
        "straight": measure("straight"),
    }
    if probe:
        possible, skipped = plan_conditions(model.spec, [SLOWER.speed, FASTER.speed])
        conditions = {}
        for label, condition in CONDITIONS.items():
            # Of two frames, the newest is the middle one, and is planned under that name.
            if condition in possible or (condition == FROZEN_NEWEST and REVERSED in possible):
                trials[label] = drive(condition, f"Driving, {label}")
                changed = measure(label)
                conditions[label] = {"outcome": verdicts.outcome(own, changed, seconds), **changed}
        needs, cues = verdicts.cues_needed(own, conditions)
        metrics |= {"needs": needs, "cues": cues, "conditions": conditions, "skipped": skipped}
    return DriveResult(metrics, trials)


def _straight_on(drive: RoadDrive) -> Controls:
    return 0.0, expert_controls(drive)[1]
