"""C3D (Tran et al., 2015) up to its first dense layer."""

from collections import OrderedDict
from pathlib import Path

import torch
from torch import nn

from roadsight.core.errors import InputError
from roadsight.features.checkpoints import read_checkpoint

_STAGES = {
    "1": {"conv1": 64},
    "2": {"conv2": 128},
    "3": {"conv3a": 256, "conv3b": 256},
    "4": {"conv4a": 512, "conv4b": 512},
    "5": {"conv5a": 512, "conv5b": 512},
}


def build_c3d(*, padded_pool5: bool = False) -> nn.Sequential:
    """Map (batch, 3, 16, 112, 112) to fc6 after its ReLU. Each layer is a named child."""
    layers: OrderedDict[str, nn.Module] = OrderedDict()
    channels = 3
    for stage, convolutions in _STAGES.items():
        for name, width in convolutions.items():
            layers[name] = nn.Conv3d(channels, width, 3, padding=1)
            layers[name.replace("conv", "relu")] = nn.ReLU(inplace=True)
            channels = width
        layers[f"pool{stage}"] = nn.MaxPool3d((1, 2, 2) if stage == "1" else 2, ceil_mode=True)
    if padded_pool5:
        layers["pool5"] = nn.MaxPool3d(2, padding=(0, 1, 1))
    layers.update(flatten=nn.Flatten(), fc6=nn.Linear(8192, 4096), relu6=nn.ReLU(inplace=True))
    return nn.Sequential(layers)


def load_c3d(path: Path, *, padded_pool5: bool = False) -> nn.Sequential:
    """Fill every layer from a checkpoint in the `c3d.pickle` or the OpenMMLab layout."""
    with torch.device("meta"):
        network = build_c3d(padded_pool5=padded_pool5)
    state = {_plain_name(name): value for name, value in read_checkpoint(path).items()}
    needed = network.state_dict()
    for name, blank in needed.items():
        if name not in state:
            raise InputError(f"{path}: this is not a C3D checkpoint; it has no {name}.")
        if state[name].shape != blank.shape:
            raise InputError(
                f"{path}: {name} has the shape {tuple(state[name].shape)}, and C3D needs "
                f"{tuple(blank.shape)}."
            )
        if not state[name].isfinite().all():
            raise InputError(f"{path}: {name} holds values that are not finite.")
    network.load_state_dict({name: state[name].float() for name in needed}, assign=True)
    return network.eval().requires_grad_(False)


def _plain_name(name: str) -> str:
    name = name.removeprefix("backbone.").replace(".conv.", ".")
    return name.replace("conv1a.", "conv1.").replace("conv2a.", "conv2.")
