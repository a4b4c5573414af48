"""Finding a network's layers, and reading or changing their channels as it runs."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import numpy as np
import torch
from torch import nn

from roadsight.inspection.wrappers.check import trial_windows
from roadsight.inspection.wrappers.torch_model import NetworkModel
from roadsight.model import Floats, Pixels

_WEIGHTED = (nn.modules.conv._ConvNd, nn.Linear)
_NORMS = (nn.modules.batchnorm._NormBase, nn.GroupNorm, nn.LayerNorm)
_POOLS = (nn.MaxPool2d, nn.MaxPool3d, nn.AvgPool2d, nn.AvgPool3d)
_ACTIVATIONS = (
    nn.ReLU,
    nn.ReLU6,
    nn.LeakyReLU,
    nn.PReLU,
    nn.ELU,
    nn.SELU,
    nn.GELU,
    nn.SiLU,
    nn.Mish,
    nn.Hardswish,
    nn.Softplus,
    nn.Tanh,
    nn.Sigmoid,
)


@dataclass(frozen=True)
class Tap:
    """One call of a module, whose output is a layer's activation."""

    module: nn.Module
    call: int
    calls: int
    """How often the module runs in one pass: networks share them between layers and frames."""
    axis: int
    channels: int
    rows: int
    """Rows of the first axis for each window: more than one where frames are folded in."""
    first_channel: int = 0
    """Where the layer starts, if it was joined to others before its activation."""

    @property
    def is_activation(self) -> bool:
        return isinstance(self.module, _ACTIVATIONS)

    def average(self, values: torch.Tensor, *, signed: bool) -> torch.Tensor:
        """Reduce an activation to (window, channel)."""
        space = [axis for axis in range(1, values.ndim) if axis != self.axis % values.ndim]
        if space and not signed and not isinstance(self.module, nn.ReLU):
            values = values.abs()
        means = (
            values.mean(space, dtype=torch.float32)
            if space
            else values.to(torch.float32, copy=True)
        )
        return means.unflatten(0, (-1, self.rows)).mean(1)

    def hook(self, action: Callable[[torch.Tensor], None], *, before: bool = False) -> Any:
        """Call `action` on the layer's output, or input, until the returned handle exits."""
        calls = count()

        def on_call(_: nn.Module, inputs: Any, output: Any = None) -> None:
            if next(calls) % self.calls == self.call:
                values = inputs[0] if before else output
                action(values.narrow(self.axis, self.first_channel, self.channels))

        if before:
            return self.module.register_forward_pre_hook(on_call)
        return self.module.register_forward_hook(on_call)


@dataclass
class Layer:
    """A convolution or a dense layer, read after the pooling, norm and activation that follow."""

    name: str
    channels: int
    taps: list[Tap] = field(default_factory=list)
    hidden: bool = False
    """Whether another layer reads it. The others are the network's outputs."""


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


@contextmanager
def recording(layers: Sequence[Layer], *, signed: bool = False) -> Iterator[Callable[[], Floats]]:
    """Yield a function that returns (window, unit) for the windows run since its last call.

    A unit's response is its channel's absolute activation, averaged over space. A dense
    unit has no map in which signs could cancel, so it keeps its sign.
    """
    seen: list[list[list[torch.Tensor]]] = [[[] for _ in layer.taps] for layer in layers]

    def keep(tap: Tap, batches: list[torch.Tensor]) -> Any:
        return tap.hook(lambda values: batches.append(tap.average(values.detach(), signed=signed)))

    def take() -> Floats:
        means = [torch.stack([torch.cat(batches) for batches in taps]).mean(0) for taps in seen]
        for taps in seen:
            for batches in taps:
                batches.clear()
        return torch.cat(means, dim=1).cpu().numpy()

    with ExitStack() as hooks:
        for layer, taps in zip(layers, seen, strict=True):
            for tap, batches in zip(layer.taps, taps, strict=True):
                hooks.enter_context(keep(tap, batches))
        yield take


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
        if not isinstance(module, _ACTIVATIONS):
            open_taps[step_of(output)] = taps

    with ExitStack() as hooks, torch.enable_grad():
        for module in names:
            if isinstance(module, _WEIGHTED + _POOLS + _NORMS + _ACTIVATIONS):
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
