"""DINOv2 as an int8 ONNX graph, written straight from its weights so that torch is not needed."""

from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np
import onnx
from onnx import helper, numpy_helper

from roadsight.features.scene.layout import CHANNELS, GRIDS, MEAN, SPREAD

Arrays = Mapping[str, np.ndarray]
Affine = tuple[np.ndarray, np.ndarray]
"""A linear layer's (out, in) matrix and its bias."""

_RUNTIME = "com.microsoft"
_HEADS = 6
_EPSILON = 1e-6


def build_graph(weights: Arrays, ranges: Arrays, layers: Sequence[int]) -> bytes:
    """Map any of one view's `patches` to (layer, class token + patches, channel).

    `places` numbers them, counting on through each of `GRIDS` in turn.
    `ranges` holds the usual low and high value of each channel that enters a linear layer.
    """
    graph = _Graph()
    tokens = _embed(graph, weights)
    outputs = []
    for layer in range(max(layers)):
        prefix = f"encoder.layer.{layer}."
        own = {name.removeprefix(prefix): weights[name] for name in weights if prefix in name}
        tokens = _attend(graph, tokens, own, ranges[f"{layer}.query"], ranges[f"{layer}.dense"])
        tokens = _mix(graph, tokens, own, ranges[f"{layer}.fc1"], ranges[f"{layer}.fc2"])
        if layer + 1 in layers:
            outputs.append(graph.normalise(tokens, *_affine(weights, "layernorm")))
    return graph.finish(graph.add("Concat", *outputs, axis=0))


class _Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [name if isinstance(name, str) else self._constant(name) for name in inputs]
        output = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def normalise(self, tokens: str, scale: np.ndarray, shift: np.ndarray) -> str:
        return self.add("LayerNormalization", tokens, scale, shift, epsilon=_EPSILON)

    def linear(self, tokens: str, matrix: np.ndarray, bias: np.ndarray) -> str:
        step = np.abs(matrix).max(axis=1) / 127
        levels = np.rint(matrix.T / step).astype(np.int8)
        zero = np.zeros(len(step), np.int8)
        return self.add("DynamicQuantizeMatMul", tokens, levels, step, zero, bias, domain=_RUNTIME)

    def finish(self, output: str) -> bytes:
        inputs = [
            helper.make_tensor_value_info("patches", onnx.TensorProto.UINT8, [1, None, None]),
            helper.make_tensor_value_info("places", onnx.TensorProto.INT64, [None]),
        ]
        tokens = helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, [None] * 3)
        graph = helper.make_graph(self._nodes, "scene", inputs, [tokens], self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=9).SerializeToString()

    def _constant(self, array: np.ndarray) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name


def _embed(graph: _Graph, weights: Arrays) -> str:
    kernel, bias = _affine(weights, "embeddings.patch_embeddings.projection")
    kernel = kernel.transpose(0, 2, 3, 1) / SPREAD
    positions = weights["embeddings.position_embeddings"][0]
    side = round((len(positions) - 1) ** 0.5)
    planes = np.ascontiguousarray(positions[1:].T).reshape(CHANNELS, side, side)
    resized = np.hstack(
        [
            [cv2.resize(one, grid[::-1], interpolation=cv2.INTER_CUBIC).ravel() for one in planes]
            for grid in GRIDS
        ]
    )
    offsets = graph.add("Gather", bias - (kernel * MEAN).sum(axis=(1, 2, 3)) + resized.T, "places")
    patches = graph.add("Cast", "patches", to=onnx.TensorProto.FLOAT)
    projected = graph.add("MatMul", patches, kernel.reshape(CHANNELS, -1).T / 255)
    class_token = weights["embeddings.cls_token"] + positions[0]
    return graph.add("Concat", class_token, graph.add("Add", projected, offsets), axis=1)


def _attend(
    graph: _Graph, tokens: str, weights: Arrays, input_range: np.ndarray, mixed_range: np.ndarray
) -> str:
    parts = [_affine(weights, f"attention.attention.{name}") for name in ("query", "key", "value")]
    matrices, biases = zip(*parts, strict=True)
    joined = np.concatenate(matrices), np.concatenate(biases)
    normal, (matrix, bias) = _normalise_for(graph, tokens, weights, "norm1", joined, input_range)
    query, key, value = zip(np.split(matrix, 3), np.split(bias, 3), strict=True)

    dense = _layer_scaled(weights, "attention.output.dense", "layer_scale1")
    scale, shift, dense = _even_out(dense, mixed_range)
    # Attention averages the values, so rescaling them rescales its output.
    value = value[0] * scale[:, None], value[1] * scale + shift
    inputs = [graph.linear(normal, *layer) for layer in (query, key, value)]
    mixed = graph.add("MultiHeadAttention", *inputs, domain=_RUNTIME, num_heads=_HEADS)
    return graph.add("Add", tokens, graph.linear(mixed, *dense))


def _mix(
    graph: _Graph, tokens: str, weights: Arrays, input_range: np.ndarray, hidden_range: np.ndarray
) -> str:
    first = _affine(weights, "mlp.fc1")
    normal, first = _normalise_for(graph, tokens, weights, "norm2", first, input_range)
    hidden = graph.add("Gelu", graph.linear(normal, *first), domain=_RUNTIME)
    # GELU's output is already pinned near zero, so it is scaled but not shifted.
    reach = np.abs(hidden_range).max(axis=0)
    second = _layer_scaled(weights, "mlp.fc2", "layer_scale2")
    scale, _, second = _even_out(second, np.stack([-reach, reach]))
    return graph.add("Add", tokens, graph.linear(graph.add("Mul", hidden, scale), *second))


def _normalise_for(
    graph: _Graph, tokens: str, weights: Arrays, norm: str, layer: Affine, limits: np.ndarray
) -> tuple[str, Affine]:
    gain, offset = _affine(weights, norm)
    scale, shift, layer = _even_out(layer, limits)
    return graph.normalise(tokens, gain * scale, offset * scale + shift), layer


def _even_out(layer: Affine, limits: np.ndarray) -> tuple[np.ndarray, np.ndarray, Affine]:
    """Return a scale and shift for a layer's input, and the layer that undoes them.

    A few channels are far larger than the rest and would use up the 8 bits. Sharing their size
    between input and weights (SmoothQuant, Xiao et al. 2023) halves the rounding error.
    """
    matrix, bias = layer
    middle, reach = limits.mean(axis=0), (limits[1] - limits[0]) / 2
    weight_reach = (np.abs(matrix) / np.abs(matrix).max(axis=1, keepdims=True)).max(axis=0)
    scale = np.sqrt((weight_reach + 1e-3) / (reach + 1e-3))
    return scale, -middle * scale, (matrix / scale, bias + matrix @ middle)


def _affine(weights: Arrays, name: str) -> Affine:
    return weights[f"{name}.weight"], weights[f"{name}.bias"]


def _layer_scaled(weights: Arrays, name: str, layer_scale: str) -> Affine:
    matrix, bias = _affine(weights, name)
    gain = weights[f"{layer_scale}.lambda1"]
    return matrix * gain[:, None], bias * gain
