"""A user's ONNX file as a video model."""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from roadsight.core.arguments import public
from roadsight.core.devices import choose_device, usable_cores
from roadsight.core.errors import InputError
from roadsight.core.model import Floats, Pixels
from roadsight.core.storage import PathLike
from roadsight.probing.wrappers.declaration import Declaration

_INPUT_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}


class OnnxModel:
    """Wraps the ONNX file at `path`. The keywords are those of `Declaration`.

    A file whose input is bytes gets the pixels unscaled.
    """

    @public
    def __init__(self, path: PathLike, *, device: str = "auto", **settings: Any) -> None:
        self._declared = Declaration.from_settings(settings)
        self.spec = self._declared.spec
        self.outputs = self._declared.names
        self._session = _open_session(Path(path), device)
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or inputs[0].type not in _INPUT_TYPES:
            found = ", ".join(f"{one.name}: {one.type}" for one in inputs)
            raise InputError(f"{path}: the network must have one input, of pixels; it has {found}.")
        self._input = inputs[0]
        self._fixed_batch = self._check_shape(path)
        returned = [output.name for output in self._session.get_outputs()]
        self._wanted = list(self.outputs) if set(self.outputs) <= set(returned) else returned

    def predict(self, windows: Pixels) -> dict[str, Floats]:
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
        pixels = (windows[..., ::-1] if declared.bgr else windows).transpose(declared.axis_order)
        values: np.ndarray = pixels.astype(_INPUT_TYPES[self._input.type], order="C")
        if values.dtype != np.uint8:
            values *= declared.gain
            values += declared.offset
        feed = {self._input.name: values.reshape(declared.shape(batch))}
        returned = self._session.run(self._wanted, feed)
        return declared.name_outputs([np.asarray(part, np.float32) for part in returned], batch)

    def _check_shape(self, path: PathLike) -> int | None:
        """Return the batch size, if the file was exported with a fixed one."""
        wanted, one, two = self._input.shape, self._declared.shape(1), self._declared.shape(2)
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


def _open_session(path: Path, device: str) -> onnxruntime.InferenceSession:
    if not path.is_file():
        raise InputError(f"{path}: there is no such model file.")
    providers = ["CPUExecutionProvider"]
    if choose_device(device) == "cuda":
        if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
            providers.insert(0, "CUDAExecutionProvider")
        elif device == "cuda":
            raise InputError(f"{path}: running ONNX on cuda needs the onnxruntime-gpu package.")
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = usable_cores()
    # Spinning would take the cores from the decoding and interpolation between runs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        return onnxruntime.InferenceSession(path, options, providers=providers)
    except Exception as error:  # its errors share no narrower base class
        raise InputError(f"{path}: this cannot be opened as an ONNX model ({error}).") from None
