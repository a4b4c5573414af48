"""Trying a model on a few windows, so that a fault shows before a long run."""

import numpy as np

from roadsight.core.errors import InputError, RoadsightError
from roadsight.core.model import Floats, InputSpec, Pixels, VideoModel
from roadsight.core.running import in_one_line

# Half precision and int8 kernels give slightly different values at different batch sizes.
_TOLERANCE = 0.05


def check_model(model: VideoModel, name: str) -> None:
    """Raise unless the model runs, is repeatable, and treats each window of a batch alone."""
    windows = trial_windows(model.spec)
    together = _run(model, name, windows)
    alone = _run(model, name, windows[1:])
    for output in model.outputs:
        both = together[output]
        allowed = _TOLERANCE * (np.ptp(both, axis=0).max() + np.abs(both).max()) + 1e-6
        if np.abs(alone[output][0] - both[1]).max() > allowed:
            raise InputError(
                f"{name}: {output} differs between two runs on the same window. The model is "
                "random, keeps state, or mixes the windows of a batch."
            )


def trial_windows(spec: InputSpec) -> Pixels:
    """Two drifting gratings, unlike each other in brightness, scale and direction."""
    time, camera, row, column, colour = np.ogrid[
        : len(spec.times_s), : spec.cameras, : spec.height, : spec.width, :3
    ]
    return np.stack(
        [
            (level + 60 * np.sin((column + drift * time + camera) / scale + colour)).astype("u1")
            + (row * 30 // spec.height).astype("u1")
            for level, drift, scale in [(80, 1, 3), (160, -2, 7)]
        ]
    )


def _run(model: VideoModel, name: str, windows: Pixels) -> dict[str, Floats]:
    try:
        returned = model.predict(windows)
        values = {key: np.asarray(returned[key], float) for key in model.outputs}
    except RoadsightError as error:
        raise InputError(f"{name}: {error}") from None
    except Exception as error:  # a user's model may raise anything
        _, frames, cameras, height, width, _ = windows.shape
        raise InputError(
            f"{name}: the model failed on its declared input of {frames} frames from {cameras} "
            f"camera(s) at {height} x {width} ({in_one_line(error)})."
        ) from error
    for output, value in values.items():
        if value.ndim not in (1, 2) or len(value) != len(windows) or not value.size:
            raise InputError(
                f"{name}: {output} has the shape {value.shape} for {len(windows)} windows; "
                "it must be (windows,) or (windows, steps)."
            )
        if not np.isfinite(value).all():
            raise InputError(
                f"{name}: {output} is NaN or infinite, not a finite number, on a test pattern."
            )
    return values
