"""A model at the wheel: what it is shown at each moment, and the controls that come back."""

import numpy as np

from roadsight.closed_loop.trial import NoControls
from roadsight.core.model import InputSpec, Pixels, VideoModel
from roadsight.core.running import not_finite, step_outputs, window_shape
from roadsight.driver.controls import controls_of, even_step_s
from roadsight.probing.conditions import UNCHANGED, Condition, arrange, draw_shuffle
from roadsight.simulator.expert import expert_controls
from roadsight.simulator.road_drive import Controls, RoadDrive


def tick_s(spec: InputSpec) -> float:
    """The time between decisions: near a log's frame period, and in step with the model's frames.

    Each frame is then rendered once, however many windows it is in.
    """
    usual_s = 1 / RoadDrive.frame_rate
    step_s = even_step_s(spec) or usual_s
    return (
        step_s / round(step_s / usual_s) if step_s > usual_s else step_s * round(usual_s / step_s)
    )


class ModelDriver:
    """A model that gives no throttle only steers, and the expert works the throttle for it."""

    def __init__(self, model: VideoModel, condition: Condition = UNCHANGED, seed: int = 0) -> None:
        self._model, self._condition = model, condition
        self._rng = np.random.default_rng(seed)
        # A driver cannot see the future, so time is stretched about the newest frame.
        ages_s = np.subtract(model.spec.times_s[-1], model.spec.times_s)
        self._ages_s = ages_s * (condition.speed or 1)
        self._drive: RoadDrive | None = None
        self._views: dict[float, Pixels] = {}

    def __call__(self, drive: RoadDrive) -> Controls:
        outputs = step_outputs(self._model, self.stimulus(drive)[None])
        own = {name: outputs[name] for name in controls_of(self._model)}
        if fault := not_finite(own):
            raise NoControls(fault)
        throttle = own["throttle"].mean() if "throttle" in own else expert_controls(drive)[1]
        return float(own["steer"].mean()), float(throttle)

    def stimulus(self, drive: RoadDrive) -> Pixels:
        """The window that ends now. Slowed clips are true in-between frames, not interpolated."""
        spec = self._model.spec
        times_s = np.round(drive.duration_s - self._ages_s, 6).tolist()
        held = self._views if drive is self._drive else {}
        self._drive = drive
        self._views = {time_s: views for time_s, views in held.items() if time_s >= times_s[0]}
        for time_s in times_s:
            if time_s not in self._views:
                self._views[time_s] = drive.views(time_s, spec.size, spec.cameras)
        clips = {self._condition.speed or 1.0: np.stack([self._views[one] for one in times_s])}
        window = np.empty(window_shape(spec), np.uint8)
        arrange(clips, self._condition, draw_shuffle(len(times_s), self._rng), window)
        return window
