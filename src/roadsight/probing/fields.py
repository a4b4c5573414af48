"""Receptive fields by gradient ascent on the pixels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from roadsight.core.errors import InputError, name_some
from roadsight.core.model import Pixels
from roadsight.core.running import window_shape
from roadsight.probing.layers import Layer, Tap
from roadsight.probing.wrappers.torch_model import NetworkModel

STEPS = 24
GREY, CONTRAST = 127.5, 32.0
_MEMORY = 0.75
"""How much of the pattern a step keeps. The starting noise fades at this rate."""


@dataclass(frozen=True)
class ReceptiveField:
    layer: str
    channel: int
    pixels: Pixels
    """(time, camera, height, width, 3) on mid-grey, cut to the region that the unit reads."""


class _Reached(Exception):
    """Stops a forward pass at the unit, carrying its drive."""


def find_unit(layers: Sequence[Layer], unit: str) -> tuple[Layer, int]:
    """Look up `LAYER:CHANNEL`."""
    name, _, channel = unit.strip().rpartition(":")
    layer = next((layer for layer in layers if layer.name == name), None)
    if layer is None:
        known = name_some((layer.name for layer in layers), 40)
        raise InputError(f"unit {unit!r} is not LAYER:CHANNEL with one of the layers {known}.")
    if not channel.isdecimal() or int(channel) >= layer.channels:
        raise InputError(f"unit {unit!r}: the channel must be 0 to {layer.channels - 1}.")
    return layer, int(channel)


def receptive_field(
    model: NetworkModel, layer: Layer, channel: int, *, seed: int = 0
) -> ReceptiveField | None:
    """The pattern of fixed contrast that most drives the channel at the centre of its map.

    For a first layer this is its filter. None means that no gradient reaches the pixels.
    """
    generator = torch.Generator().manual_seed(seed)
    pattern = torch.randn(1, *window_shape(model.spec), generator=generator)
    reads = torch.zeros(model.spec.size, dtype=torch.bool)
    for step in range(STEPS):
        pixels = pattern.mul(CONTRAST).add_(GREY).clamp_(0, 255).requires_grad_()
        gradient = _gradient(model, layer.taps[0], channel, pixels)
        if gradient is None or not (size := gradient.norm()) > 0:
            break
        reads |= gradient.flatten(0, 2).abs().amax(0).amax(-1) > 0
        values_read = (reads.sum() * pattern.numel() / reads.numel()).sqrt()
        if step == 0:
            pattern *= reads[..., None]
        pattern.lerp_(gradient.mul_(values_read / size), 1 - _MEMORY)
        pattern *= values_read / pattern.norm()
    if not reads.any():
        return None
    rows, columns = np.nonzero(reads.numpy())
    cut = pattern[0, :, :, rows.min() : rows.max() + 1, columns.min() : columns.max() + 1].numpy()
    scaled = cut / np.percentile(abs(cut[cut != 0]), 99.5)
    return ReceptiveField(
        layer.name, channel, (GREY * (1 + scaled.clip(-1, 1))).round().astype("u1")
    )


def _gradient(
    model: NetworkModel, tap: Tap, channel: int, pixels: torch.Tensor
) -> torch.Tensor | None:
    def stop(values: torch.Tensor) -> None:
        plane = values.select(tap.axis, channel)
        centre = tuple(side // 2 for side in plane.shape[1:])
        raise _Reached(plane.movedim(0, -1)[centre].sum())

    # The drive is taken before the activation, where a silent unit still has a gradient.
    with tap.hook(stop, before=tap.is_activation), torch.enable_grad():
        try:
            model.network(model.prepare(pixels))
        except _Reached as reached:
            if (drive := reached.args[0]).requires_grad:
                return torch.autograd.grad(drive, pixels, allow_unused=True)[0]
    return None
