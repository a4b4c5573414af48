"""The two driving networks. Both read frames stacked by time, then camera, then colour."""

from collections import OrderedDict

import torch
from torch import Tensor, nn

from roadsight.driver.settings import FRAMES, STEPS
from roadsight.recordings.base import CONTROLS


class Fire(nn.Module):
    """Squeeze to a few channels, then expand with 1 x 1 and 3 x 3 filters side by side."""

    def __init__(self, channels: int, squeezed: int, expanded: int) -> None:
        super().__init__()
        self.squeeze = nn.Sequential(
            nn.Conv2d(channels, squeezed, 1, bias=False), nn.BatchNorm2d(squeezed), nn.ReLU(True)
        )
        self.expand1 = nn.Conv2d(squeezed, expanded, 1)
        self.expand3 = nn.Conv2d(squeezed, expanded, 3, padding=1)
        self.relu = nn.ReLU(True)

    def forward(self, maps: Tensor) -> Tensor:
        squeezed = self.squeeze(maps)
        return self.relu(torch.cat([self.expand1(squeezed), self.expand3(squeezed)], 1))


class Readout(nn.Module):
    """Ten steps of steer, then ten of throttle, in the log's own units."""

    centre: Tensor
    spread: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.linear = nn.Linear(features, len(CONTROLS) * STEPS)
        self.register_buffer("centre", torch.zeros(len(CONTROLS) * STEPS))
        self.register_buffer("spread", torch.ones(len(CONTROLS) * STEPS))

    def forward(self, features: Tensor) -> Tensor:
        return self.linear(features) * self.spread + self.centre


def build_network(architecture: str, cameras: int, size: tuple[int, int]) -> nn.Sequential:
    channels = FRAMES[architecture] * cameras * 3
    layers = _squeezenet(channels) if architecture == "squeezenet" else _early(channels, size)
    layers |= {"dropout": nn.Dropout(0.1), "readout": Readout(512)}
    return nn.Sequential(OrderedDict(layers))


def _pool() -> nn.Module:
    return nn.MaxPool2d(3, 2, ceil_mode=True)


def _stage(number: int, convolution: nn.Conv2d) -> dict[str, nn.Module]:
    # Pooling first leaves a quarter as much to normalise.
    return {
        f"conv{number}": convolution,
        f"pool{number}": _pool(),
        f"norm{number}": nn.BatchNorm2d(convolution.out_channels),
        f"relu{number}": nn.ReLU(True),
    }


def _squeezenet(channels: int) -> dict[str, nn.Module]:
    return _stage(1, nn.Conv2d(channels, 64, 3, 2, bias=False)) | {
        "fire2": Fire(64, 16, 64),
        "fire3": Fire(128, 16, 64),
        "pool3": _pool(),
        "fire4": Fire(128, 32, 128),
        "fire5": Fire(256, 32, 128),
        "pool5": _pool(),
        "fire6": Fire(256, 48, 192),
        "fire7": Fire(384, 48, 192),
        "fire8": Fire(384, 64, 256),
        "fire9": Fire(512, 64, 256),
        # Averaging before the last 1 x 1 convolution gives the same result as after it.
        "average": nn.AdaptiveAvgPool2d(1),
        "flatten": nn.Flatten(),
    }


def _early(channels: int, size: tuple[int, int]) -> dict[str, nn.Module]:
    layers = _stage(1, nn.Conv2d(channels, 96, 11, 3, bias=False))
    layers |= _stage(2, nn.Conv2d(96, 256, 3, 2, bias=False))
    features = nn.Sequential(*layers.values()).eval()(torch.zeros(1, channels, *size)).numel()
    return layers | {
        "flatten": nn.Flatten(),
        "dense3": nn.Linear(features, 512),
        "relu3": nn.ReLU(True),
    }
