"""What the backbone's tokens say about one view: its look, and where road users are."""

from typing import NamedTuple

import cv2
import numpy as np

from roadsight.core.model import GREY, Floats, Pixels
from roadsight.features.scene.layout import CHANNELS, COLUMN_OFFSETS, GRID, PATCH, fitted_constants

CONTENT_SIZE = 5 * CHANNELS
TEXTURE_SIZE = 4 * CHANNELS
_NEAR_ROAD = np.isin(np.indices(GRID)[0], range(2, 11))
_AHEAD = np.abs(COLUMN_OFFSETS) < 0.22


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


def visible_patches(view: Pixels) -> np.ndarray:
    """Which patches no block of flat mid-grey touches.

    Occlusion maps paint such blocks. Read as content, one would look like an obstacle that had
    just appeared, and raise the load wherever it was put.
    """
    flat = cv2.inRange(view, np.full(3, GREY), np.full(3, GREY))
    blocks = cv2.morphologyEx(flat, cv2.MORPH_OPEN, np.ones((PATCH - 1, PATCH - 1), np.uint8))
    return blocks.reshape(GRID[0], PATCH, GRID[1], PATCH).max(axis=(1, 3)) == 0


def describe_view(tokens: Floats, visible: np.ndarray) -> Floats:
    """Map (layer, token, channel) to content, texture, road-user maps and patches, end to end."""

    def within(layer: Floats, region: np.ndarray) -> Floats:
        seen = region & visible
        return layer[1:][(seen if seen.any() else region).ravel()]

    *early, last = tokens
    content = [last[0]]
    for region in (_NEAR_ROAD, _NEAR_ROAD & _AHEAD):
        patches = within(last, region)
        content += [patches.mean(axis=0), patches.max(axis=0)]
    everywhere = np.ones(GRID, bool)
    texture = [part for layer in early for part in (layer[0], within(layer, everywhere).mean(0))]
    users = road_users(last[1:]) * visible.ravel()
    directions = last[1:] * (visible.ravel() / np.linalg.norm(last[1:], axis=1))[:, None]
    return np.concatenate([*content, *texture, users.ravel(), directions.ravel()])


def compare_views(first: Floats, second: Floats) -> tuple[Floats, RoadUserMaps, Floats]:
    """Return two descriptions' mean pooled tokens, their maps, and how far each patch changed."""
    pooled_size, patches_size = CONTENT_SIZE + TEXTURE_SIZE, GRID[0] * GRID[1] * CHANNELS
    pooled, maps, patches = zip(
        *(np.split(view, [pooled_size, -patches_size]) for view in (first, second)), strict=True
    )
    likeness = np.einsum("rcd,rcd->rc", *(each.reshape(*GRID, CHANNELS) for each in patches))
    hidden = likeness == 0
    likeness[hidden] = 1 if hidden.all() else likeness[~hidden].mean()
    users = RoadUserMaps(*np.reshape(maps, (2, -1, *GRID)).swapaxes(0, 1))
    # Rounding makes the change between equal views exactly zero.
    return np.mean(pooled, axis=0), users, (1 - likeness).round(4)


def road_users(patches: Floats) -> Floats:
    head = fitted_constants()
    # einsum stays on this thread, where BLAS would start more and stall the other workers.
    hidden = np.einsum("pc,hc->ph", patches, head["hidden.weight"]) + head["hidden.bias"]
    logits = np.einsum("ph,kh->kp", np.maximum(hidden, 0), head["output.weight"])
    return (1 + np.tanh((logits + head["output.bias"][:, None]) / 2)) / 2
