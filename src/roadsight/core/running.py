"""Running a model on stimuli."""

import numpy as np

from roadsight.core.model import Floats, InputSpec, Pixels, VideoModel

# A CPU is fastest while a batch stays in its cache.
_CPU_BATCH_BYTES, _GPU_BATCH_BYTES = 3 * 2**20, 2**24


def window_shape(spec: InputSpec) -> tuple[int, ...]:
    return len(spec.times_s), spec.cameras, spec.height, spec.width, 3


def batch_size(spec: InputSpec, device: str) -> int:
    room = _CPU_BATCH_BYTES if device == "cpu" else _GPU_BATCH_BYTES
    return max(1, room // int(np.prod(window_shape(spec))))


def mean_outputs(model: VideoModel, windows: Pixels) -> Floats:
    """(window, output), each output averaged over its steps."""
    returned = model.predict(windows)
    steps = [np.asarray(returned[name], float).reshape(len(windows), -1) for name in model.outputs]
    return np.stack([values.mean(axis=1) for values in steps], axis=1)
