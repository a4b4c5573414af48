"""Any video model as a driver: which controls it gives, and for which moments."""

import numpy as np

from roadsight.core.errors import InputError, name_some
from roadsight.core.model import Floats, InputSpec, VideoModel
from roadsight.core.running import step_outputs, window_shape
from roadsight.recordings.base import CONTROLS


def controls_of(model: VideoModel) -> list[str]:
    return [name for name in CONTROLS if name in model.outputs]


def require_driver(model: VideoModel, name: str) -> None:
    if not controls_of(model):
        raise InputError(
            f"{name}: this gives {name_some(model.outputs)}, and a driving model needs an output "
            "named steer or throttle."
        )


def steps_ahead(model: VideoModel) -> dict[str, np.ndarray]:
    """For each control, how many frames after the window's last each of its values is for.

    One value is for the last frame itself, which is how single-frame pilots are trained.
    """
    if not controls_of(model):
        return {}
    trial = step_outputs(model, np.zeros((1, *window_shape(model.spec)), np.uint8))
    counts = {name: trial[name].shape[1] for name in controls_of(model)}
    return {name: np.arange(count) + (count > 1) for name, count in counts.items()}


def even_step_s(spec: InputSpec) -> float | None:
    """The time between the frames that a model reads, if it is always the same."""
    gaps: Floats = np.diff(spec.times_s)
    return float(gaps.mean()) if len(gaps) and np.ptp(gaps) < 1e-3 * gaps.mean() else None


def frame_rate_for(spec: InputSpec, recorded: float) -> float:
    """The rate at which to read footage that has `recorded` frames a second."""
    if step_s := even_step_s(spec):
        return round(1 / step_s, 9)
    return max(recorded, 1 / float(np.diff(spec.times_s).min(initial=np.inf)))
