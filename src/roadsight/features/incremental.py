"""Rerunning a 3D convolutional network on only the region where its input changed."""

import torch
from torch import Tensor, nn
from torch.nn import functional

Region = list[tuple[int, int]]
"""The start and stop in time, height and width."""


class IncrementalNetwork:
    """Equal to `network` for inputs of one shape, and quick for those that are near `reference`.

    Stages of a size-keeping convolution, a ReLU and perhaps a pool that tiles its input evenly
    are recomputed in part. The layers after them run whole.
    """

    def __init__(self, network: nn.Sequential, reference: Tensor) -> None:
        layers = list(network)
        self._stages: list[tuple[nn.Conv3d, tuple[int, ...]]] = []
        self._clean = [reference]
        while isinstance(convolution := layers[0], nn.Conv3d):
            activations = convolution(self._clean[-1]).relu()
            tile = _even_tile(layers[2], activations)
            del layers[: 3 if tile else 2]
            self._stages.append((convolution, tile or (1, 1, 1)))
            self._clean.append(functional.max_pool3d(activations, tile) if tile else activations)
        self._rest = nn.Sequential(*layers)

    def __call__(self, inputs: Tensor) -> Tensor:
        return self._rest(torch.cat([self._convolve(one[None]) for one in inputs]))

    def _convolve(self, values: Tensor) -> Tensor:
        changed = (values != self._clean[0]).any(dim=1)[0].nonzero()
        if not len(changed):
            return self._clean[-1]
        region = list(zip(changed.amin(0).tolist(), (changed.amax(0) + 1).tolist(), strict=True))
        for (convolution, tile), clean in zip(self._stages, self._clean[1:], strict=True):
            # The change spreads by one, and then to whole tiles of the pool.
            region = [
                (max(start - 1, 0) // step, min(-(-(stop + 1) // step), size))
                for (start, stop), step, size in zip(region, tile, clean.shape[2:], strict=True)
            ]
            read = [(a * step - 1, b * step + 1) for (a, b), step in zip(region, tile, strict=True)]
            fresh = functional.conv3d(_crop(values, read), convolution.weight, convolution.bias)
            values = clean.clone()
            values[_index(region)] = functional.max_pool3d(fresh.relu_(), tile)
        return values


def _even_tile(layer: nn.Module, activations: Tensor) -> tuple[int, ...] | None:
    if not isinstance(layer, nn.MaxPool3d) or layer.padding:
        return None
    tile = (layer.kernel_size,) * 3 if isinstance(layer.kernel_size, int) else layer.kernel_size
    divides = all(size % step == 0 for size, step in zip(activations.shape[2:], tile, strict=True))
    return tile if divides else None


def _crop(values: Tensor, region: Region) -> Tensor:
    """Cut out a region, with zeros where it reaches outside."""
    padding: list[int] = []
    for (start, stop), size in zip(region, values.shape[2:], strict=True):
        padding[:0] = max(-start, 0), max(stop - size, 0)
    inside = [(max(start, 0), stop) for start, stop in region]
    return functional.pad(values[_index(inside)], padding)


def _index(region: Region) -> tuple[slice, ...]:
    return slice(None), slice(None), *(slice(*limits) for limits in region)
