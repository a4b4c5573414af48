"""Running a model on stimuli."""

import numpy as np

from roadsight.model import Floats, InputSpec, Pixels, VideoModel

_BATCH_BYTES = 2**22


def window_shape(spec: InputSpec) -> tuple[int, ...]:
    return len(spec.times_s), spec.cameras, spec.height, spec.width, 3


def batch_size(spec: InputSpec) -> int:
    return max(1, _BATCH_BYTES // int(np.prod(window_shape(spec))))


def mean_outputs(model: VideoModel, windows: Pixels) -> Floats:
    """(window, output), each output averaged over its steps."""
    returned = model.predict(windows)
    steps = [np.asarray(returned[name], float).reshape(len(windows), -1) for name in model.outputs]
    return np.stack([values.mean(axis=1) for values in steps], axis=1)
