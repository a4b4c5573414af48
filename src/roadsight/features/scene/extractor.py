"""The `scene` extractor."""

import copy
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from roadsight.core.devices import choose_device
from roadsight.core.model import Floats, InputSpec, Pixels
from roadsight.features.base import Block, Extractor, Part
from roadsight.features.hub import DINOV2, weights_digest
from roadsight.features.scene import appearance, horizon, layout
from roadsight.features.scene.appearance import CONTENT, TEXTURE, RoadUserMaps, seen_patches
from roadsight.features.scene.backbones import Backbone, TorchBackbone, int8_backbone
from roadsight.features.scene.cues import CUE_NAMES, driving_cues
from roadsight.features.scene.events import EVENT_NAMES, event_cues
from roadsight.features.scene.motion import MotionMaps, motion_maps, stillness_maps

_MIDDLE = 2
_MANY = 500
"""From fewer drives, the look of a whole view teaches more of their cameras than of roads."""
_ROAD_ROWS, _SMALL_ROAD_ROWS = slice(2, None), slice(1, None)
_GATED_CUES = ("presence", "visibility", "nearness", "events")
_MOTION_CUES = ("ego", "conflicts", "change", "pace", "events")


def token_block(name: str, pools: Sequence[str], **options: Any) -> Block:
    columns = [f"{pool}_{channel}" for pool in pools for channel in range(layout.CHANNELS)]
    return Block(name, len(columns), columns=columns, **options)


def cue_blocks(names: dict[str, Sequence[str]]) -> list[Block]:
    return [
        Block(name, len(columns), gated=name in _GATED_CUES, columns=columns)
        for name, columns in names.items()
    ]


class Scene(Extractor):
    """DINOv2 on the band of road round the horizon, with the flow at three moments.

    The middle frame is read in full, and the first and last are glimpsed at half the size.
    `plain` runs the backbone in float32 PyTorch, in place of int8 or half precision.
    """

    version = 2
    gate_name = "pace_standing"
    # Multiples of 0.2 s fall on a frame at 10, 15, 20, 25, 30, 50 and 60 fps, so flow is speed.
    spec = InputSpec(
        times_s=(0.2, 0.4, 1.0, 1.2, 1.6, 1.8),
        duration_s=2.0,
        height=layout.FRAME_SIZE[0],
        width=layout.FRAME_SIZE[1],
        framed=True,
    )
    # Each part ends with the middle frame, whose horizon places the band in all of them.
    parts: tuple[Part, ...] = (
        Part("view", (_MIDDLE, _MIDDLE)),
        *(Part("glimpse", (at, _MIDDLE), cost=0.2) for at in (0, 5)),
        *(Part("flow", (at, at + 1, _MIDDLE), cost=0.04) for at in (0, 2, 4)),
        Part("stillness", (0, 5, _MIDDLE), cost=0.01),
    )
    blocks: tuple[Block, ...] = (
        token_block("content", CONTENT, gated=True, trust=0.55, drives_to_trust=_MANY),
        token_block("texture", TEXTURE, trust=0.3, drives_to_trust=_MANY),
        token_block("outline", CONTENT[2:], trust=0.5, drives_to_trust=_MANY),
        token_block("road_users", ("people", "vehicles"), gated=True),
        token_block("glimpses", CONTENT, trust=0.8, drives_to_trust=_MANY),
        # Beside `events`, `conflicts` gets weights of the wrong sign, which turn maps blue.
        *(
            replace(block, trust=0.02) if block.name == "conflicts" else block
            for block in cue_blocks({**CUE_NAMES, **EVENT_NAMES})
        ),
    )

    def __init__(self, *, device: str = "auto", plain: bool = False) -> None:
        self.device = choose_device(device)
        self.precision = "float32" if plain else "int8" if self.device == "cpu" else "float16"
        self.workers = 1 if plain else None
        self.gate = self.names_of_features().index(self.gate_name)
        self._of_photos = False
        self._backbone: list[Backbone] = []  # a list, so that copies share it
        self._loading = threading.Lock()
        self._rows_in = lru_cache(maxsize=64)(self._find_rows)

    @property
    def config(self) -> dict[str, Any]:
        return {"name": "scene", "version": self.version}

    @property
    def weights(self) -> dict[str, str]:
        return {DINOV2: weights_digest(DINOV2)}

    @property
    def backbone(self) -> Backbone:
        with self._loading:
            if not self._backbone and self.precision == "int8":
                self._backbone.append(int8_backbone())
            elif not self._backbone:
                self._backbone.append(TorchBackbone(self.device, half=self.precision == "float16"))
            return self._backbone[0]

    @property
    def motion_columns(self) -> np.ndarray:
        """Which features a photo cannot give."""
        is_motion = [block.name in _MOTION_CUES for block in self.blocks]
        return np.repeat(is_motion, [block.size for block in self.blocks])

    @classmethod
    def names_of_features(cls) -> list[str]:
        return [f"{block.name}_{column}" for block in cls.blocks for column in block.columns]

    def for_photos(self) -> Scene:
        driven = copy.copy(self)
        driven._of_photos = True
        return driven

    def main_rows(self, window: Pixels) -> range:
        rows = self._rows_in(horizon.halved(window[_MIDDLE]).tobytes())
        return range(max(rows.start, 0), min(rows.stop, self.spec.height))

    def encode(self, kind: str, frames: Pixels) -> Floats:
        return np.stack([self._encode_band(kind, self._band(part)) for part in frames])

    def encoder_near(self, kind: str, frames: Pixels) -> Callable[[Pixels], Floats]:
        clean = self._band(frames)
        code = self._encode_band(kind, clean)

        def encode(parts: Pixels) -> Floats:
            bands = map(self._band, parts)
            return np.stack(
                [code if np.array_equal(it, clean) else self._encode_band(kind, it) for it in bands]
            )

        return encode

    def pool(self, codes: Sequence[Floats]) -> Floats:
        features = np.concatenate(self._features(codes), dtype=np.float32)
        constants = layout.fitted_constants()
        if self.precision == "int8":
            # Rounding shifts features steadily; without the shift, a model suits every device.
            features -= constants.get(f"int8_shift.{self.version}", 0)
        if self._of_photos:
            features[self.motion_columns] = constants["driven"]
        return features

    def _find_rows(self, small_frame: bytes) -> range:
        pixels = np.frombuffer(small_frame, np.uint8).reshape(self.spec.height // 2, -1, 3)
        return horizon.band_rows(horizon.horizon(horizon.glance(self.backbone, pixels)))

    def _band(self, frames: Pixels) -> Pixels:
        return horizon.cut_band(frames[:-1], self._rows_in(horizon.halved(frames[-1]).tobytes()))

    def _encode_band(self, kind: str, views: Pixels) -> Floats:
        if kind in ("flow", "stillness"):
            return _compare(kind, *views)
        view = views[0] if kind == "view" else horizon.halved(views[0])
        seen = seen_patches(view)
        if kind == "glimpse":
            return appearance.describe_view(self.backbone(view, seen), seen, _SMALL_ROAD_ROWS)
        # Softening makes sharp and heavily compressed footage look alike.
        tokens = self.backbone(np.asarray(cv2.GaussianBlur(view, (0, 0), 0.8)), seen)
        pooled, maps, _ = appearance.unpack_view(
            appearance.describe_view(tokens, seen, _ROAD_ROWS), layout.BAND
        )
        outline = appearance.pool_content(tokens[1], seen, _ROAD_ROWS)[2:]
        users = appearance.pool_road_users(tokens[-1], seen, RoadUserMaps(*maps))
        return np.concatenate([pooled, *outline, *users, maps.ravel()])

    def _features(self, codes: Sequence[Floats]) -> list[Floats]:
        view, first, last, *flows, stillness = codes
        pooled, middle = np.split(view, [-len(RoadUserMaps._fields) * np.prod(layout.BAND)])
        glimpsed, ends, change = appearance.compare_views(first, last, layout.SMALL_BAND)
        maps, change = (np.repeat(np.repeat(small, 2, -1), 2, -2) for small in (ends, change))
        maps[3:] /= 4  # each count is now shared by four patches
        users = RoadUserMaps(*np.insert(maps, 1, middle.reshape(-1, *layout.BAND), axis=1))
        motion = MotionMaps(*np.stack(flows, axis=1))
        cues = driving_cues(users, motion, change), event_cues(users, motion, stillness)
        return [pooled, glimpsed[: len(CONTENT) * layout.CHANNELS], *cues]


def _compare(kind: str, before: Pixels, after: Pixels) -> Floats:
    """Hidden patches tell nothing of motion, and count as ordinary in light and detail."""
    hidden = np.maximum(*(appearance.hidden_shares(view) for view in (before, after))) > 0
    if kind == "stillness":
        return stillness_maps(before, after) * ~hidden
    maps = motion_maps(before, after)
    maps[:4, hidden] = 0
    if not hidden.all():
        maps[4:, hidden] = maps[4:, ~hidden].mean(axis=1, keepdims=True)
    return maps
