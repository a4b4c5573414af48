"""What the backbone's tokens say about one view: its look, and where road users are."""

from typing import NamedTuple

import cv2
import numpy as np

from roadsight.core.model import GREY, Floats, Pixels
from roadsight.features.scene.layout import ACROSS, CHANNELS, PATCH, fitted_constants, grid_of

CONTENT = ("whole", "road_mean", "road_max", "ahead_mean", "ahead_max")
TEXTURE = ("early_whole", "early_mean", "middle_whole", "middle_mean")
_POOLED_SIZE = (len(CONTENT) + len(TEXTURE)) * CHANNELS


class RoadUserMaps(NamedTuple):
    """Each is (..., row, column): the share of a patch covered, or the number in it.

    People include those on bicycles and motorcycles. Signals are traffic lights and stop signs.
    """

    people_cover: Floats
    vehicle_cover: Floats
    signal_cover: Floats
    people_count: Floats
    vehicle_count: Floats
    signal_count: Floats


def hidden_shares(view: Pixels, thinnest: int = PATCH - 1) -> Floats:
    """How much of each patch lies under a block of flat mid-grey.

    Occlusion maps paint such blocks, and they fill the canvas round a picture of another shape.
    Read as content, one would look like an obstacle, and raise the load wherever it was put.
    """
    flat = cv2.inRange(view, np.full(3, GREY), np.full(3, GREY))
    blocks = cv2.morphologyEx(flat, cv2.MORPH_OPEN, np.ones((thinnest, thinnest), np.uint8))
    shares = blocks.astype(np.float32) / 255
    return np.asarray(cv2.resize(shares, grid_of(view)[::-1], interpolation=cv2.INTER_AREA), "f4")


def seen_patches(view: Pixels) -> np.ndarray:
    return hidden_shares(view, PATCH // 2) < 0.25


def pool_content(layer: Floats, seen: np.ndarray, road_rows: slice) -> list[Floats]:
    """Return `CONTENT` from one layer's tokens."""
    road = np.zeros(seen.shape, bool)
    road[road_rows] = True
    ahead = abs((np.arange(seen.shape[1]) + 0.5) / seen.shape[1] - 0.5) < 0.22
    content = [layer[0]]
    for region in (road, road & ahead):
        patches = _within(layer, region, seen)
        content += [patches.mean(axis=0), patches.max(axis=0)]
    return content


def describe_view(tokens: Floats, seen: np.ndarray, road_rows: slice) -> Floats:
    """Map (layer, token, channel) to content, texture, road-user maps and patches, end to end."""
    *early, last = tokens
    everywhere = np.ones_like(seen)
    texture = [part for one in early for part in (one[0], _within(one, everywhere, seen).mean(0))]
    users = road_users(last[1:]) * seen.ravel()
    directions = last[1:] * (seen.ravel() / np.linalg.norm(last[1:], axis=1).clip(1e-6))[:, None]
    pooled = [*pool_content(last, seen, road_rows), *texture]
    return np.concatenate([*pooled, users.ravel(), directions.ravel()], dtype=np.float32)


def unpack_view(code: Floats, grid: tuple[int, int]) -> tuple[Floats, Floats, Floats]:
    """Undo `describe_view`: pooled tokens, (map, row, column) and (row, column, channel)."""
    pooled, maps, patches = np.split(code, [_POOLED_SIZE, -grid[0] * grid[1] * CHANNELS])
    return pooled, maps.reshape(-1, *grid), patches.reshape(*grid, CHANNELS)


def compare_views(
    first: Floats, second: Floats, grid: tuple[int, int]
) -> tuple[Floats, RoadUserMaps, Floats]:
    """Return two descriptions' mean pooled tokens, their maps, and how far each patch changed."""
    pooled, maps, patches = zip(unpack_view(first, grid), unpack_view(second, grid), strict=True)
    likeness = np.einsum("rcd,rcd->rc", *patches)
    hidden = likeness == 0
    likeness[hidden] = 1 if hidden.all() else likeness[~hidden].mean()
    # Rounding makes the change between equal views exactly zero.
    return np.mean(pooled, axis=0), RoadUserMaps(*np.stack(maps, axis=1)), (1 - likeness).round(4)


def pool_road_users(layer: Floats, seen: np.ndarray, users: RoadUserMaps) -> list[Floats]:
    """How the people, and then the vehicles, near the path differ from the rest of the view."""
    usual = _within(layer, np.ones_like(seen), seen).mean(axis=0)
    pooled = []
    for cover, fewest in ((users.people_cover, 1), (users.vehicle_cover, 3)):
        weights = (cover * np.exp(-0.5 * (ACROSS / 7) ** 2)).ravel().astype(np.float32)
        total = np.einsum("p,pc->c", weights, layer[1:]) - weights.sum() * usual
        pooled.append(total / (weights.sum() + fewest))
    return pooled


def road_users(patches: Floats) -> Floats:
    return (1 + np.tanh(token_head(patches, fitted_constants()) / 2)) / 2


def token_head(patches: Floats, arrays: dict[str, np.ndarray], name: str = "") -> Floats:
    """Apply a two-layer network to each of (patch, channel), giving (output, patch)."""
    # einsum stays on this thread, where BLAS would start more and stall the other workers.
    hidden = np.einsum("pc,hc->ph", patches, arrays[f"{name}hidden.weight"])
    hidden = np.maximum(hidden + arrays[f"{name}hidden.bias"], 0)
    outputs = np.einsum("ph,kh->kp", hidden, arrays[f"{name}output.weight"])
    return outputs + arrays[f"{name}output.bias"][:, None]


def _within(layer: Floats, region: np.ndarray, seen: np.ndarray) -> Floats:
    return layer[1:][(region & seen if (region & seen).any() else region).ravel()]
