"""The versions of `scene` that saved models rest on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from roadsight.core.errors import InputError
from roadsight.core.model import Floats, Pixels
from roadsight.features.base import Extractor, Part
from roadsight.features.scene import appearance, layout
from roadsight.features.scene.cues import CUE_NAMES, driving_cues
from roadsight.features.scene.extractor import Scene, cue_blocks, token_block
from roadsight.features.scene.motion import MotionMaps, motion_maps


class FirstScene(Scene):
    """Two full views of fixed rows, in a picture stretched to fit, and only the first blocks."""

    version = 1
    gate_name = "ego_moving"
    spec = replace(Scene.spec, times_s=(0.4, 0.6, 1.4, 1.6), framed=False)
    parts = (
        *(Part("view", (at,)) for at in (0, 2)),
        *(Part("flow", (at, at + 1), cost=0.05) for at in (0, 2)),
    )
    rows_read = slice(56, 224)
    blocks = (
        token_block("content", appearance.CONTENT, gated=True, trust=0.4),
        token_block("texture", appearance.TEXTURE, trust=0.1),
        *cue_blocks({**CUE_NAMES}),
    )

    def for_photos(self) -> Scene:
        return self

    def main_rows(self, window: Pixels) -> range:
        return Extractor.main_rows(self, window)

    def _band(self, frames: Pixels) -> Pixels:
        return np.ascontiguousarray(frames[:, self.rows_read])

    def _encode_band(self, kind: str, views: Pixels) -> Floats:
        if kind == "flow":
            return motion_maps(*views)
        seen = appearance.hidden_shares(views[0]) == 0
        return appearance.describe_view(self.backbone(views[0]), seen, slice(2, 11))

    def _features(self, codes: Sequence[Floats]) -> list[Floats]:
        pooled, users, change = appearance.compare_views(codes[0], codes[1], layout.FIXED_BAND)
        return [pooled, driving_cues(users, MotionMaps(*np.stack(codes[2:], axis=1)), change)]


def open_scene(*, version: int = Scene.version, device: str = "auto", plain: bool = False) -> Scene:
    for kind in (Scene, FirstScene):
        if kind.version == version:
            return kind(device=device, plain=plain)
    raise InputError(f"version {version} of the scene features needs a newer roadsight.")
