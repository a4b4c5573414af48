"""Finding the layers of any PyTorch module by watching it run."""

from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import nn

from roadsight.core.model import Pixels
from roadsight.probing.layers import ACTIVATIONS, Layer, Tap, recording
from roadsight.probing.wrappers.check import trial_windows
from roadsight.probing.wrappers.torch_model import NetworkModel

_WEIGHTED = (nn.modules.conv._ConvNd, nn.Linear)
_NORMS = (nn.modules.batchnorm._NormBase, nn.GroupNorm, nn.LayerNorm)
_POOLS = (nn.MaxPool2d, nn.MaxPool3d, nn.AvgPool2d, nn.AvgPool3d)


def find_layers(model: NetworkModel) -> list[Layer]:
    """List the layers, in the order that they run, whose activations belong to single windows."""
    windows = trial_windows(model.spec)[[0, 1, 0]]
    layers = _trace(model, windows)
    if not layers:
        return []
    with recording(layers) as take:
        model.predict(windows)
        responses = np.split(take(), np.cumsum([layer.channels for layer in layers])[:-1], axis=1)
    return [
        layer
        for layer, (first, _, again) in zip(layers, responses, strict=True)
        if np.allclose(first, again, rtol=0.01, atol=1e-3 * first.max())
    ]


def _trace(model: NetworkModel, windows: Pixels) -> list[Layer]:
    """Follow each layer's output through the gradient graph, as far as its activation."""
    names = {module: name for name, module in model.network.named_modules()}
    layers: dict[str, Layer] = {}
    calls: Counter[nn.Module] = Counter()
    source: dict[nn.Module, Any] = {}
    open_taps: dict[Any, list[tuple[Layer, int]]] = {}
    made_by: dict[Any, Layer] = {}
    read: list[Any] = []
    untracked: list[torch.Tensor] = []

    def step_of(values: torch.Tensor) -> Any:
        # A backbone run without gradients leaves no graph, so there the tensor is its own mark.
        if values.grad_fn is None:
            untracked.append(values)
        return values.grad_fn or id(values)

    def before_call(module: nn.Module, inputs: Any) -> None:
        source[module] = step_of(inputs[0]) if inputs else None

    def after_call(module: nn.Module, _: Any, output: Any) -> None:
        call = calls[module]
        calls[module] += 1
        if not torch.is_tensor(output) or len(output) % len(windows):
            return
        if isinstance(module, _WEIGHTED):
            axis = -1 if isinstance(module, nn.Linear) else 1
            name, rows = names[module] or type(module).__name__, len(output) // len(windows)
            layer = layers.setdefault(name, Layer(name, output.shape[axis]))
            layer.hidden |= output.grad_fn is None
            layer.taps.append(Tap(module, call, 0, axis, layer.channels, rows))
            made_by[step_of(output)] = layer
            open_taps[step_of(output)] = [(layer, len(layer.taps) - 1)]
            read.append(source[module])
            return
        steps = [source[module]]
        if type(source[module]).__name__.startswith("CatBackward"):
            steps = [step for step, _ in source[module].next_functions]
        taps = [tap for step in steps for tap in open_taps.pop(step, [])]
        edges = np.cumsum([0, *(layer.channels for layer, _ in taps)]).tolist()
        if any(output.shape[layer.taps[place].axis] != edges[-1] for layer, place in taps):
            return
        for (layer, place), first in zip(taps, edges, strict=False):
            layer.taps[place] = replace(
                layer.taps[place], module=module, call=call, first_channel=first
            )
        if not isinstance(module, ACTIVATIONS):
            open_taps[step_of(output)] = taps

    with ExitStack() as hooks, torch.enable_grad():
        for module in names:
            if isinstance(module, _WEIGHTED + _POOLS + _NORMS + ACTIVATIONS):
                hooks.enter_context(module.register_forward_pre_hook(before_call))
                hooks.enter_context(module.register_forward_hook(after_call))
        model.network(model.prepare(windows).detach().requires_grad_().clone())
    for step in _upstream(read) & made_by.keys():
        made_by[step].hidden = True
    for layer in layers.values():
        layer.taps = [replace(tap, calls=calls[tap.module]) for tap in layer.taps]
    return list(layers.values())


def _upstream(steps: list[Any]) -> set[Any]:
    """Every step of the gradient graph that the given ones depend on."""
    found = set()
    while steps:
        step = steps.pop()
        if step is not None and step not in found:
            found.add(step)
            steps += [earlier for earlier, _ in getattr(step, "next_functions", [])]
    return found
