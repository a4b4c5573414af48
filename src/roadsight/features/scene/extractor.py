"""The `scene` extractor."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from roadsight.core.devices import choose_device
from roadsight.core.errors import InputError
from roadsight.core.model import Floats, InputSpec, Pixels
from roadsight.features.base import Block, Extractor, Part
from roadsight.features.hub import DINOV2, weights_digest
from roadsight.features.scene import layout
from roadsight.features.scene.appearance import (
    CONTENT_SIZE,
    TEXTURE_SIZE,
    compare_views,
    describe_view,
    road_users,
    visible_patches,
)
from roadsight.features.scene.backbones import Int8Backbone, TorchBackbone
from roadsight.features.scene.cues import CUE_COUNTS, driving_cues
from roadsight.features.scene.motion import MotionMaps, motion_maps

_VERSION = 1
_GATED_CUES = ("presence", "visibility")


class Scene(Extractor):
    """DINOv2 on two frames, each with the flow to a frame 0.2 s later.

    `plain` runs the backbone in float32 PyTorch, in place of int8 or half precision.
    """

    # Multiples of 0.2 s fall on a frame at 10, 15, 20, 25, 30, 50 and 60 fps, so flow is speed.
    spec = InputSpec(
        times_s=(0.4, 0.6, 1.4, 1.6),
        duration_s=2.0,
        height=layout.FRAME_SIZE[0],
        width=layout.FRAME_SIZE[1],
    )
    parts = (
        Part("view", (0,)),
        Part("view", (2,)),
        Part("flow", (0, 1), cost=0.05),
        Part("flow", (2, 3), cost=0.05),
    )
    rows_read = layout.ROAD_ROWS
    blocks = (
        Block("content", CONTENT_SIZE, gated=True, trust=0.4),
        Block("texture", TEXTURE_SIZE, trust=0.1),
        *(Block(name, size, gated=name in _GATED_CUES) for name, size in CUE_COUNTS.items()),
    )
    gate = CONTENT_SIZE + TEXTURE_SIZE

    def __init__(
        self, *, version: int = _VERSION, device: str = "auto", plain: bool = False
    ) -> None:
        if version != _VERSION:
            raise InputError(f"version {version} of the scene features needs a newer roadsight.")
        self.device = choose_device(device)
        self.precision = "float32" if plain else "int8" if self.device == "cpu" else "float16"
        self.workers = 1 if plain else None
        self._backbone: Callable[[Pixels], Floats] | None = None
        self._loading = threading.Lock()

    @property
    def config(self) -> dict[str, Any]:
        return {"name": "scene", "version": _VERSION}

    @property
    def weights(self) -> dict[str, str]:
        return {DINOV2: weights_digest(DINOV2)}

    @property
    def backbone(self) -> Callable[[Pixels], Floats]:
        with self._loading:
            if self._backbone is None and self.precision == "int8":
                self._backbone = Int8Backbone()
            elif self._backbone is None:
                self._backbone = TorchBackbone(self.device, half=self.precision == "float16")
            return self._backbone

    def encode(self, kind: str, frames: Pixels) -> Floats:
        views = np.ascontiguousarray(frames[:, :, self.rows_read])
        if kind == "flow":
            return np.stack([motion_maps(*pair) for pair in views])
        visible = map(visible_patches, views[:, 0])
        return np.stack(list(map(describe_view, self.backbone(views[:, 0]), visible)))

    def count(self, picture: Pixels) -> list[float]:
        """Roughly how many people and vehicles a picture shows."""
        users = road_users(self.backbone(picture[None, self.rows_read])[0, -1, 1:])
        return users[3:5].sum(axis=1).tolist()

    def pool(self, codes: Sequence[Floats]) -> Floats:
        pooled, users, change = compare_views(*codes[:2])
        cues = driving_cues(users, MotionMaps(*np.stack(codes[2:], axis=1)), change)
        features = np.concatenate([pooled, cues], dtype=np.float32)
        if self.precision == "int8":
            # Rounding shifts features steadily; without the shift, a model suits every device.
            features -= layout.fitted_constants().get("int8_shift", 0)
        return features
