"""A network's layers, whose channels can be read or changed as it runs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import torch
from torch import nn

from roadsight.core.model import Floats

ACTIVATIONS = (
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
        return isinstance(self.module, ACTIVATIONS)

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
