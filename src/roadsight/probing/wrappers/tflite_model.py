"""A TFLite file as a video model. Donkeycar's usual pilots are known by their shapes."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from roadsight.core.errors import InputError
from roadsight.core.extras import require_extra
from roadsight.core.running import in_one_line
from roadsight.probing.wrappers.declaration import Declaration
from roadsight.probing.wrappers.graph_model import GraphModel

Tensor = Mapping[str, Any]
"""The interpreter's description of an input or an output."""

_STEER_BINS, _THROTTLE_BINS = 15, 20
_THROTTLE_RANGE = 0.8
"""Donkeycar's default MODEL_CATEGORICAL_MAX_THROTTLE_RANGE. The file does not record it."""


class TfliteGraph:
    def __init__(self, path: Path) -> None:
        require_extra(f"{path}: a TFLite model", "ai_edge_litert", extra="tflite")
        from ai_edge_litert.interpreter import Interpreter, OpResolverType

        self.path = path
        try:
            # The default delegate announces itself on standard error.
            self.interpreter = Interpreter(
                model_content=path.read_bytes(),
                experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
            )
            self.interpreter.allocate_tensors()
        except (RuntimeError, ValueError) as error:
            raise InputError(f"{path}: {_why_not_open(error)}") from None
        inputs = self.interpreter.get_input_details()
        if len(inputs) != 1:
            raise InputError(
                f"{path}: the network must have one input, of pixels; it has "
                f"{', '.join(one['name'] for one in inputs)}. Of Donkeycar's pilots, the memory, "
                "imu and behavior kinds read more than the camera."
            )
        self.input: Tensor = inputs[0]
        self.outputs = self._named_outputs()

    def _named_outputs(self) -> dict[str, Tensor]:
        """In the order of their names. The converter stores them in any order."""
        named = {one["name"]: one for one in self.interpreter.get_output_details()}
        if len(self.interpreter.get_signature_list()) == 1:
            named = self.interpreter.get_signature_runner().get_output_details()

        def by_number(name: str) -> list[str]:
            return [
                part.zfill(9) if part.isdecimal() else part for part in re.split(r"(\d+)", name)
            ]

        return {name: named[name] for name in sorted(named, key=by_number)}

    def donkeycar_settings(self) -> dict[str, Any]:
        """The declaration of a linear, categorical or inferred pilot; otherwise nothing."""
        shape = self.input["shape"].tolist()
        if len(shape) != 4 or shape[3] not in (1, 3):
            return {}
        picture = {"frames": 1, "height": shape[1], "width": shape[2], "layout": "NHWC"}
        picture["grey"] = shape[3] == 1
        counts = [int(np.prod(one["shape"][1:])) for one in self.outputs.values()]
        if counts == [1, 1]:
            return picture | {"outputs": ["steer", "throttle"]}
        if counts == [1] and "img_in" in self.input["name"]:
            return picture | {"outputs": ["steer"]}
        if sorted(counts) == [_STEER_BINS, _THROTTLE_BINS]:
            names = ["steer" if count == _STEER_BINS else "throttle" for count in counts]
            most = _THROTTLE_RANGE * (_THROTTLE_BINS - 1) / _THROTTLE_BINS
            return picture | {"outputs": names, "bins": {"steer": [-1, 1], "throttle": [0, most]}}
        return {}


class TfliteModel(GraphModel):
    """A quantised input is scaled as declared and then quantised. Plain bytes are not scaled."""

    def __init__(self, graph: TfliteGraph, declared: Declaration) -> None:
        self._graph, pixels = graph, graph.input
        dtype = np.float32 if pixels["quantization"][0] else pixels["dtype"]
        super().__init__(graph.path, declared, pixels["shape"].tolist(), dtype, list(graph.outputs))

    def _invoke(self, values: np.ndarray) -> list[np.ndarray]:
        interpreter, pixels = self._graph.interpreter, self._graph.input
        scale, zero = pixels["quantization"]
        if scale:
            limits = np.iinfo(pixels["dtype"])
            values = (values / scale + zero).round().clip(limits.min, limits.max)
        interpreter.set_tensor(pixels["index"], values.astype(pixels["dtype"], copy=False))
        interpreter.invoke()
        returned = []
        for name in self._wanted:
            output = self._graph.outputs[name]
            scale, zero = output["quantization"]
            stored = interpreter.get_tensor(output["index"]).astype(np.float32)
            returned.append((stored - zero) * (scale or 1))
        return returned


def _why_not_open(error: Exception) -> str:
    said = in_one_line(error)
    if "edgetpu" in said:
        return "this was compiled for the Edge TPU; give the .tflite that it was made from."
    if "Flex" in said:
        return (
            "it needs TensorFlow's own operators, as 3D and some recurrent pilots do. Convert its "
            "Keras model to ONNX with tf2onnx, and declare its input."
        )
    return f"this cannot be opened as a TFLite model ({said})."
