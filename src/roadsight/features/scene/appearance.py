"""What the backbone's tokens say about one view: its look, and where road users are."""

from typing import NamedTuple

import numpy as np

from roadsight.features.scene.layout import CHANNELS, COLUMN_OFFSETS, GRID, fitted_constants
from roadsight.model import Floats

CONTENT_SIZE = 5 * CHANNELS
TEXTURE_SIZE = 4 * CHANNELS
_NEAR_ROAD = slice(2, 11)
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


def describe_view(tokens: Floats) -> Floats:
    """Map (layer, token, channel) to content, texture, road-user maps and patches, end to end."""
    *early, last = tokens
    road = last[1:].reshape(*GRID, CHANNELS)[_NEAR_ROAD]
    content = [last[0]]
    for region in (road, road[:, _AHEAD]):
        content += [region.mean(axis=(0, 1)), region.max(axis=(0, 1))]
    texture = [pooled for layer in early for pooled in (layer[0], layer[1:].mean(axis=0))]
    directions = last[1:] / np.linalg.norm(last[1:], axis=1, keepdims=True)
    return np.concatenate([*content, *texture, _road_users(last[1:]).ravel(), directions.ravel()])


def compare_views(first: Floats, second: Floats) -> tuple[Floats, RoadUserMaps, Floats]:
    """Return two descriptions' mean pooled tokens, their maps, and how far each patch changed."""
    pooled_size, patches_size = CONTENT_SIZE + TEXTURE_SIZE, GRID[0] * GRID[1] * CHANNELS
    pooled, maps, patches = zip(
        *(np.split(view, [pooled_size, -patches_size]) for view in (first, second)), strict=True
    )
    change = 1 - np.einsum("rcd,rcd->rc", *(each.reshape(*GRID, CHANNELS) for each in patches))
    users = RoadUserMaps(*np.reshape(maps, (2, -1, *GRID)).swapaxes(0, 1))
    # Rounding makes the change between equal views exactly zero.
    return np.mean(pooled, axis=0), users, change.round(4)


def _road_users(patches: Floats) -> Floats:
    head = fitted_constants()
    # einsum stays on this thread, where BLAS would start more and stall the other workers.
    hidden = np.einsum("pc,hc->ph", patches, head["hidden.weight"]) + head["hidden.bias"]
    logits = np.einsum("ph,kh->kp", np.maximum(hidden, 0), head["output.weight"])
    return (1 + np.tanh((logits + head["output.bias"][:, None]) / 2)) / 2
