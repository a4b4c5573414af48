"""What ONNX and TFLite files share: one input of pixels, often with a fixed batch size."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from roadsight.core.errors import InputError
from roadsight.core.model import Floats, Pixels
from roadsight.core.storage import PathLike
from roadsight.probing.wrappers.declaration import Declaration


class GraphModel(ABC):
    def __init__(
        self,
        path: PathLike,
        declared: Declaration,
        shape: Sequence[object],
        dtype: DTypeLike,
        returned: Sequence[str],
    ) -> None:
        """`shape` and `dtype` are the graph's input, and `returned` names its outputs."""
        self._declared, self._dtype = declared, dtype
        self.spec, self.outputs = declared.spec, declared.names
        self._fixed_batch = _fixed_batch(path, declared, shape)
        self._wanted = declared.choose_outputs(returned)

    @abstractmethod
    def _invoke(self, values: np.ndarray) -> list[np.ndarray]:
        """Run the graph, and return its wanted outputs."""

    def predict(self, windows: Pixels) -> dict[str, Floats]:
        """Return each declared output by name.

        Args:
            windows: RGB bytes, as (batch, time, camera, height, width, 3), that follow `spec`.
        """
        step = self._fixed_batch or len(windows)
        parts = [self._run(windows[at : at + step], step) for at in range(0, len(windows), step)]
        return {
            name: np.concatenate([part[name] for part in parts])[: len(windows)]
            for name in self.outputs
        }

    def _run(self, windows: Pixels, batch: int) -> dict[str, Floats]:
        declared = self._declared
        if len(windows) < batch:
            windows = windows[np.arange(batch) % len(windows)]
        pixels = declared.pictures(windows, partial(np.asarray, dtype=np.float32))
        pixels = pixels.transpose(declared.axis_order)
        if self._dtype == np.uint8:
            values = pixels.round().astype(np.uint8, order="C")
        else:
            values = pixels.astype(self._dtype, order="C")
            values *= declared.gain
            values += declared.offset
        returned = self._invoke(values.reshape(declared.shape(batch)))
        return declared.name_outputs([np.asarray(part, np.float32) for part in returned], batch)


def _fixed_batch(path: PathLike, declared: Declaration, wanted: Sequence[object]) -> int | None:
    """Check the declared shape, and return the batch size if the file has a fixed one."""
    one, two = declared.shape(1), declared.shape(2)
    fixed = [
        (size, single, single != double)
        for size, single, double in zip(wanted, one, two, strict=False)
        if isinstance(size, int)
    ]
    if wanted and (
        len(wanted) != len(one)
        or any(size % single if grows else size != single for size, single, grows in fixed)
    ):
        raise InputError(
            f"{path}: the network takes the shape {tuple(wanted)}, but the declared input "
            f"gives {one} for one window."
        )
    return next((size // single for size, single, grows in fixed if grows), None)
