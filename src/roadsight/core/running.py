"""Running a model on stimuli."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from roadsight.core.errors import InputError, RoadsightError
from roadsight.core.model import Floats, InputSpec, Pixels, VideoModel

# A CPU is fastest while a batch stays in its cache.
_CPU_BATCH_BYTES, _GPU_BATCH_BYTES = 3 * 2**20, 2**24


def window_shape(spec: InputSpec) -> tuple[int, ...]:
    return len(spec.times_s), spec.cameras, spec.height, spec.width, 3


def batch_size(spec: InputSpec, device: str) -> int:
    room = _CPU_BATCH_BYTES if device == "cpu" else _GPU_BATCH_BYTES
    return max(1, room // int(np.prod(window_shape(spec))))


def in_one_line(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}"


def step_outputs(model: VideoModel, windows: Pixels) -> dict[str, Floats]:
    """(window, step) for each output."""
    try:
        returned = model.predict(windows)
        return {
            name: np.asarray(returned[name], float).reshape(len(windows), -1)
            for name in model.outputs
        }
    except RoadsightError, OSError, MemoryError:
        raise
    except Exception as error:  # a user's model may raise anything
        raise InputError(f"the model failed ({in_one_line(error)}).") from error


def mean_outputs(model: VideoModel, windows: Pixels) -> Floats:
    """(window, output), each output averaged over its steps."""
    return np.stack([steps.mean(axis=1) for steps in step_outputs(model, windows).values()], axis=1)


def not_finite(outputs: Mapping[str, ArrayLike]) -> str | None:
    """Says which output is not a finite number, if one is not."""
    for name, values in outputs.items():
        if not np.isfinite(array := np.asarray(values)).all():
            return f"the model returned {'NaN' if np.isnan(array).any() else 'infinity'} for {name}"
    return None
