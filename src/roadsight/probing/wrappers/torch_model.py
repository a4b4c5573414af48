"""A user's PyTorch module as a video model."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np

from roadsight.core.devices import choose_device
from roadsight.core.errors import InputError
from roadsight.core.extras import require_extra
from roadsight.core.model import Floats, Pixels, VideoModel
from roadsight.probing.wrappers.declaration import Declaration

if TYPE_CHECKING:
    import torch


@runtime_checkable
class NetworkModel(VideoModel, Protocol):
    """A video model whose `predict` calls a PyTorch module, so its layers can be inspected."""

    @property
    def network(self) -> "torch.nn.Module": ...

    def prepare(self, windows: Any) -> "torch.Tensor":
        """Turn windows, as bytes or as a tensor that keeps its gradient, into network input."""
        ...


class TorchModel:
    """A PyTorch module as a `VideoModel`.

        TorchModel(net, frames=10, frame_rate=10, height=94, width=168, cameras=2,
                   layout="N(TSC)HW", mean=0.5, outputs=["steer", "throttle"])

    Args:
        network: the module. It is moved to `device` and put in evaluation mode.
        device: `auto`, `cpu`, `cuda` or `mps`.
        settings: its input and outputs, as above. "Your own model" in docs/probe.md lists them all.
    """

    def __init__(
        self, network: "torch.nn.Module", *, device: str = "auto", **settings: Any
    ) -> None:
        require_extra("a PyTorch model")
        import torch

        if not isinstance(network, torch.nn.Module):
            raise InputError(f"a torch.nn.Module is needed, not a {type(network).__name__}.")
        self._declared = Declaration.from_settings(settings)
        self.spec = self._declared.spec
        self.outputs = self._declared.names
        self.network = network
        # A module made by torch.export keeps the mode it was exported in, and refuses a change.
        with suppress(NotImplementedError):
            network.eval()
        self.move_to(device)

    def move_to(self, device: str) -> None:
        """Move the network.

        Args:
            device: `auto`, `cpu`, `cuda` or `mps`.
        """
        import torch

        self._device = choose_device(device)
        self.network.to(self._device)
        weights = (value for value in self.network.parameters() if value.is_floating_point())
        self._dtype = next((value.dtype for value in weights), torch.float32)
        self._gain = torch.tensor(self._declared.gain, device=self._device)
        self._offset = torch.tensor(self._declared.offset, device=self._device)

    def prepare(self, windows: "Pixels | torch.Tensor") -> "torch.Tensor":
        """Return the input of `network`.

        Args:
            windows: as for `predict`, or such a tensor, which keeps its gradient.
        """
        import torch

        if isinstance(windows, np.ndarray):
            windows = torch.from_numpy(np.require(windows, requirements=["C", "W"]))
        as_floats = partial(torch.as_tensor, dtype=torch.float32, device=self._device)
        pixels = self._declared.pictures(windows.to(self._device), as_floats)
        pixels = pixels.permute(self._declared.axis_order).contiguous()
        scaled = (pixels * self._gain).add_(self._offset)
        return scaled.reshape(self._declared.shape(len(windows))).to(self._dtype)

    def predict(self, windows: Pixels) -> dict[str, Floats]:
        """Return each declared output by name.

        Args:
            windows: RGB bytes, as (batch, time, camera, height, width, 3), that follow `spec`.
        """
        import torch

        with torch.no_grad():
            returned = self.network(self.prepare(windows))
        if isinstance(returned, Mapping):
            named = {str(name): value for name, value in returned.items()}
            returned = [named[name] for name in self._declared.choose_outputs(list(named))]
        parts = returned if isinstance(returned, tuple | list) else [returned]
        arrays = [part.float().cpu().numpy() for part in parts]
        return self._declared.name_outputs(arrays, len(windows))
