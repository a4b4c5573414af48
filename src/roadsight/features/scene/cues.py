"""A few numbers that join motion and content. They carry over to other cameras best.

Inputs are (moment, row, column) maps; each cue is averaged over the moments.
"""

from itertools import product

import numpy as np

from roadsight.core.model import Floats
from roadsight.features.scene.appearance import RoadUserMaps
from roadsight.features.scene.layout import COLUMN_OFFSETS
from roadsight.features.scene.motion import CELL, MotionMaps

_KINDS = ("people", "vehicles", "signals")
CUE_NAMES = {
    "ego": ("moving", "fast", "spreading", "turning"),
    "conflicts": (
        *map("_".join, product(_KINDS[:2], ("moving", "crossing", "changing"))),
        "vehicles_looming",
    ),
    "change": ("overall", "calmest", "ahead", "on_people", "on_vehicles"),
    "presence": tuple(
        f"{kind}_{measure}{zone}"
        for measure, kind, zone in product(("cover", "count"), _KINDS, ("", "_in_path"))
    ),
    "visibility": ("darkness", "haze", "haze_ahead"),
}

_PATH = np.exp(-0.5 * (COLUMN_OFFSETS / 0.15) ** 2)
_NEAR_PATH = np.exp(-0.5 * (COLUMN_OFFSETS / 0.2) ** 2)
# Sideways flow of the background: a turn shifts it, and driving on spreads it from the middle.
_BACKGROUND_SHAPES = np.stack(
    [np.ones_like(COLUMN_OFFSETS), COLUMN_OFFSETS, COLUMN_OFFSETS * np.abs(COLUMN_OFFSETS)]
)


def driving_cues(users: RoadUserMaps, motion: MotionMaps, change: Floats) -> Floats:
    """Return the groups of `CUE_NAMES`, end to end. The first cue is whether the car moves."""
    background = motion.trust * (1 - np.maximum(users.people_cover, users.vehicle_cover)) + 1e-4
    own_flow = _own_sideways_flow(motion.across, background)
    cues = [
        *_ego(motion, background, own_flow),
        *_conflicts(users, motion, own_flow),
        *_change(users, change),
        *(np.log(total(cover * zone) + 0.5) for cover in users[:3] for zone in (1, _PATH)),
        *(np.log(total(count * zone) + 0.3) for count in users[3:] for zone in (1, _PATH)),
        *_visibility(motion),
    ]
    return np.array([np.mean(cue) for cue in cues])


def _ego(motion: MotionMaps, background: Floats, own_flow: Floats) -> list[Floats]:
    """Moving or waiting, speed, spreading of the scene, and turning."""
    speed = np.hypot(motion.across, motion.down)
    moving, fast = (
        total(np.tanh(speed / scale) * background) / (total(background) + 0.5) for scale in (1, 5)
    )
    left, middle, right = own_flow[:, 0, [4, len(COLUMN_OFFSETS) // 2, -5]].T
    return [moving, fast, np.tanh((right - left) / 12), np.tanh(np.abs(middle) / 6)]


def _conflicts(users: RoadUserMaps, motion: MotionMaps, own_flow: Floats) -> list[Floats]:
    """How much of people, and of vehicles, near the path moves, crosses, changes or looms."""
    activities = [
        np.tanh(np.hypot(motion.across, motion.down) / 1.5),
        np.tanh(np.abs(motion.across - own_flow) / 2.3),
        np.tanh(motion.unexplained / 10),
    ]
    cues = [
        np.log(total(cover * activity * _NEAR_PATH) + 0.25)
        for cover in (users.people_cover, users.vehicle_cover)
        for activity in activities
    ]
    growth = (np.gradient(motion.across, axis=2) + np.gradient(motion.down, axis=1)) / CELL
    return [*cues, np.log(total(users.vehicle_cover * growth.clip(0, 0.3) * _PATH) + 0.1)]


def _change(users: RoadUserMaps, change: Floats) -> list[Floats]:
    """How much the view changes in a second: all over, at its calmest, ahead, and on road users."""
    ahead = change * _NEAR_PATH
    overall = [change.mean(), np.sort(change, axis=None)[change.size // 4], 2 * ahead.mean()]
    on_users = [(ahead * cover.max(axis=0)).sum() for cover in users[:2]]
    return [*np.log(np.add(overall, 0.02)), *np.log(np.add(on_users, 0.1))]


def _visibility(motion: MotionMaps) -> list[Floats]:
    """Darkness, and lack of detail overall and straight ahead."""
    ahead = np.average(motion.gradient.mean(axis=1), axis=1, weights=_PATH)
    return [
        np.exp(-motion.brightness.mean(axis=(1, 2)) / 40),
        np.exp(-motion.gradient.mean(axis=(1, 2)) / 4),
        np.exp(-ahead / 4),
    ]


def _own_sideways_flow(across: Floats, background: Floats) -> Floats:
    """The sideways flow that the car's own motion explains, as (moment, 1, column)."""
    shapes = _BACKGROUND_SHAPES
    normal = np.einsum("mc,ac,bc->mab", background.sum(axis=1), shapes, shapes) + 0.01 * np.eye(3)
    moments = (background * across).sum(axis=1) @ shapes.T
    return np.linalg.solve(normal, moments[..., None]).swapaxes(1, 2) @ shapes


def total(maps: Floats) -> Floats:
    return maps.sum(axis=(-2, -1))
