"""A driving network with what it reads, and its file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from roadsight.core.arguments import public
from roadsight.core.defaults import DEVICE, NETWORK
from roadsight.core.devices import choose_device
from roadsight.core.errors import InputError
from roadsight.core.extras import require_extra
from roadsight.core.model import Floats, InputSpec, Pixels
from roadsight.core.model_files import is_built_in, open_model_file, save_model_file
from roadsight.core.storage import PathLike
from roadsight.driver.settings import FRAMES, PAPER_SIZE, STEPS
from roadsight.recordings.base import CONTROLS

if TYPE_CHECKING:
    import torch

KIND, VERSION = "driver", 1
BUILT_IN = {name: Path(__file__).with_name(f"{name}.safetensors") for name in ("demo", "pilot")}


@dataclass(kw_only=True, eq=False)
class DriverModel:
    """A `VideoModel` that predicts `steer` and `throttle` for the ten frames after a window.

    `load` and `train_driver` give a trained one. Called directly, the class makes random weights.

    Args:
        architecture: `squeezenet` or `early`.
        cameras, frame_rate, size: what it reads, with the size as height and width.
        training: what it was trained on, for how long, and how it scored on held-out stretches.
        seen: checksums of the frames that training used, so that evaluation can leave them out.
    """

    architecture: str = NETWORK
    cameras: int = 2
    frame_rate: float = 20.0
    size: tuple[int, int] = PAPER_SIZE
    training: dict[str, Any] = field(default_factory=dict)
    seen: NDArray[np.uint32] = field(default_factory=lambda: np.zeros(0, np.uint32), repr=False)
    network: "torch.nn.Sequential" = field(init=False, repr=False)
    """Maps `prepare(windows)` to (batch, 20): ten steps of steer, then ten of throttle."""

    def __post_init__(self) -> None:
        require_extra("a driving network")
        from roadsight.driver.networks import build_network

        self.network = build_network(self.architecture, self.cameras, self.size).eval()
        self.to("cpu")

    @property
    def spec(self) -> InputSpec:
        frames = FRAMES[self.architecture]
        return InputSpec(
            times_s=tuple(frame / self.frame_rate for frame in range(frames)),
            duration_s=frames / self.frame_rate,
            height=self.size[0],
            width=self.size[1],
            cameras=self.cameras,
        )

    @property
    def outputs(self) -> tuple[str, ...]:
        return CONTROLS

    @property
    def means(self) -> dict[str, float]:
        """Each control's mean in training."""
        centre = self.network.get_buffer("readout.centre")
        return dict(zip(CONTROLS, centre[::STEPS].tolist(), strict=True))

    @property
    def device(self) -> "torch.device":
        return next(self.network.parameters()).device

    def to(self, device: str) -> "DriverModel":
        """Move the network, and return this model.

        Args:
            device: `auto`, `cpu`, `cuda` or `mps`.
        """
        import torch

        layout: dict[str, Any] = {"memory_format": torch.channels_last}
        self.network.to(choose_device(device), **layout)
        return self

    def prepare(self, windows: "Pixels | torch.Tensor") -> "torch.Tensor":
        """Return the input of `network`.

        Args:
            windows: as for `predict`, or such a tensor.
        """
        import torch

        wanted = (FRAMES[self.architecture], self.cameras, *self.size, 3)
        if tuple(windows.shape[1:]) != wanted:
            raise InputError(
                f"the model reads windows of shape {wanted} (time, camera, height, width, colour), "
                f"not {tuple(windows.shape[1:])}."
            )
        if isinstance(windows, np.ndarray):
            windows = torch.from_numpy(np.require(windows, requirements=["C", "W"]))
        # By way of planes, as moving pixels three bytes at a time takes twice as long.
        planes = windows.to(self.device).permute(0, 1, 2, 5, 3, 4).flatten(1, 3)
        inputs = planes.to(torch.float32, copy=True, memory_format=torch.channels_last)
        return inputs.div_(255).sub_(0.5)

    def predict(self, windows: Pixels) -> dict[str, Floats]:
        """Return `steer` and `throttle`, each as (batch, 10).

        Args:
            windows: RGB bytes, as (batch, time, camera, height, width, 3), that follow `spec`.
        """
        import torch

        with torch.no_grad():
            steps = self.network(self.prepare(windows)).cpu().numpy()
        return dict(zip(CONTROLS, np.split(steps, len(CONTROLS), axis=1), strict=True))

    @public
    def save(self, path: PathLike) -> None:
        """Write the network as one file, which holds no code.

        Args:
            path: the file.
        """
        details = {
            "architecture": self.architecture,
            "cameras": self.cameras,
            "frame_rate": self.frame_rate,
            "size": self.size,
            "training": self.training,
        }
        arrays = {name: value.cpu().numpy() for name, value in self.network.state_dict().items()}
        arrays["seen"] = self.seen
        save_model_file(path, kind=KIND, version=VERSION, details=details, arrays=arrays)

    @classmethod
    @public
    def load(cls, path: PathLike, *, device: str = DEVICE) -> "DriverModel":
        """Open a model file, or a built-in network.

        Args:
            path: a file; `demo`, which knows open ground; or `pilot`, which knows the road.
            device: `auto`, `cpu`, `cuda` or `mps`.
        """
        own = path in BUILT_IN and is_built_in(path)
        file = BUILT_IN[str(path)] if own else path
        details, arrays = open_model_file(file, kind=KIND, newest_version=VERSION)
        require_extra("a driving network")
        from torch import tensor

        try:
            details["size"] = tuple(details["size"])
            model = cls(**details, seen=arrays.pop("seen"))
            model.network.load_state_dict({name: tensor(arrays[name]) for name in arrays})
        except KeyError, RuntimeError, TypeError:
            raise InputError(f"{path}: the file does not hold a whole driving network.") from None
        return model.to(device)
