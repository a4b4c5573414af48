"""A user's ONNX file as a video model."""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from roadsight.core.arguments import public
from roadsight.core.devices import choose_device, usable_cores
from roadsight.core.errors import InputError
from roadsight.core.running import in_one_line
from roadsight.core.storage import PathLike
from roadsight.probing.wrappers.declaration import Declaration
from roadsight.probing.wrappers.graph_model import GraphModel

_INPUT_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}


class OnnxModel(GraphModel):
    """An ONNX file as a `VideoModel`. A file whose input is bytes gets the pixels unscaled.

    Args:
        path: the file.
        device: `auto`, `cpu`, `cuda` or `mps`.
        settings: its input and outputs, as for `TorchModel`.
    """

    @public
    def __init__(self, path: PathLike, *, device: str = "auto", **settings: Any) -> None:
        declared = Declaration.from_settings(settings)
        self._session = _open_session(Path(path), device)
        self.metadata = self._session.get_modelmeta().custom_metadata_map
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or inputs[0].type not in _INPUT_TYPES:
            found = ", ".join(f"{one.name}: {one.type}" for one in inputs)
            raise InputError(f"{path}: the network must have one input, of pixels; it has {found}.")
        self._input = inputs[0]
        returned = [output.name for output in self._session.get_outputs()]
        super().__init__(
            path, declared, self._input.shape, _INPUT_TYPES[self._input.type], returned
        )

    def _invoke(self, values: np.ndarray) -> list[np.ndarray]:
        return self._session.run(self._wanted, {self._input.name: values})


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
        raise InputError(
            f"{path}: this cannot be opened as an ONNX model ({in_one_line(error)})."
        ) from None
