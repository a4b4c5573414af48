"""The paper's features: C3D's fc6, averaged over six windows of 16 frames."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from roadsight.core.arguments import require_choice
from roadsight.core.devices import choose_device
from roadsight.core.errors import InputError
from roadsight.core.extras import require_extra
from roadsight.core.model import Floats, InputSpec, Pixels
from roadsight.core.storage import PathLike
from roadsight.features.base import Extractor, Part
from roadsight.features.checkpoints import locate_weights

if TYPE_CHECKING:
    from torch import Tensor

CROP = (slice(8, 120), slice(29, 141))
"""The rows and columns of a 128 x 171 frame that the network sees."""

# Each recipe's order of the RGB channels, and the mean of each channel in that order.
_RECIPES = {
    "original": ([2, 1, 0], (90.25, 97.66, 101.41)),
    "openmmlab": ([0, 1, 2], (104.0, 117.0, 128.0)),
}


class C3D(Extractor):
    """4096 values of unit length. `network(prepare(frames))` is what `encode` computes."""

    spec = InputSpec(
        times_s=tuple(frame / 30 for frame in range(56)), duration_s=2.0, height=128, width=171
    )
    parts = tuple(Part("window", tuple(range(first, first + 16))) for first in range(0, 41, 8))
    rows_read = CROP[0]
    on_one_scale = True

    def __init__(
        self,
        *,
        weights: PathLike | None = None,
        sha256: str | None = None,
        recipe: str = "original",
        device: str = "auto",
    ) -> None:
        require_extra("C3D")
        if weights is None:
            raise InputError(
                "c3d needs its Sports-1M weights, which are not on the hub. Give --weights FILE: "
                "c3d.pickle, or OpenMMLab's c3d_sports1m_pretrain_20201016-dcc47ddc.pth."
            )
        require_choice("c3d's recipe", recipe, _RECIPES)
        self._weights, self._sha256 = locate_weights(weights, sha256)
        self._recipe, self._device = recipe, choose_device(device)
        from roadsight.features.c3d_network import load_c3d

        self.network = load_c3d(self._weights, padded_pool5=recipe == "openmmlab").to(self._device)

    @property
    def config(self) -> dict[str, Any]:
        weights = {"weights": str(self._weights), "sha256": self._sha256}
        return {"name": "c3d", **weights, "recipe": self._recipe}

    @property
    def weights(self) -> dict[str, str]:
        return {"c3d": self._sha256}

    def prepare(self, frames: Pixels) -> "Tensor":
        """Map (batch, 16, 128, 171, 3) to the network's input."""
        import torch

        order, mean = _RECIPES[self._recipe]
        cropped = torch.tensor(frames[:, :, CROP[0], CROP[1]], device=self._device)
        centred = cropped[..., order].float() - torch.tensor(mean, device=self._device)
        return centred.permute(0, 4, 1, 2, 3)

    def encode(self, kind: str, frames: Pixels) -> Floats:
        # The first layer's output is 50 MB a window.
        batch = 1 if self._device == "cpu" else 12
        chunks = (frames[start : start + batch] for start in range(0, len(frames), batch))
        return np.concatenate([self.network(self.prepare(chunk)).cpu().numpy() for chunk in chunks])

    def encoder_near(self, kind: str, frames: Pixels) -> Callable[[Pixels], Floats]:
        if self._device != "cpu":
            return super().encoder_near(kind, frames)
        from roadsight.features.incremental import IncrementalNetwork

        network = IncrementalNetwork(self.network, self.prepare(frames[None]))
        return lambda batch: network(self.prepare(batch)).numpy()

    def pool(self, codes: Sequence[Floats]) -> Floats:
        mean = np.mean(codes, axis=0)
        return mean / (np.linalg.norm(mean) or 1.0)
