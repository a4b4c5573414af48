"""Cues that need the horizon: how the car moves, who is near, and what happens at any moment.

Inputs are (moment, row, column) maps of the band, at three moments. Flow is in pixels for each
0.2 s, in a picture 224 wide.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from roadsight.core.model import Floats
from roadsight.features.scene.appearance import RoadUserMaps
from roadsight.features.scene.cues import total
from roadsight.features.scene.layout import ACROSS, BELOW
from roadsight.features.scene.motion import CELL, MotionMaps

_KINDS = ("people", "vehicles")
_NEAR = np.exp(-0.5 * (ACROSS / 6.4) ** 2)
_PATH = np.exp(-0.5 * (ACROSS / (2 + 0.9 * BELOW.clip(0))) ** 2)
_CLOSE = 1 / (1 + np.exp(1.2 * (1 - BELOW)))
_ZONES = {"in_lane": _PATH, "close": _CLOSE, "close_ahead": _CLOSE * _NEAR}
_ACTIONS = ("entering", "cutting_in", "crossing", "looming", "on_collision_course", "closing")

EVENT_NAMES = {
    "pace": (
        *("standing", "stillness", "slowest", "usual", "fastest", "skyline", "road"),
        *("least_spread", "most_spread", "road_approach", "road_slide", "blur", "yaw"),
    ),
    "nearness": tuple(map("_".join, product(_KINDS, (*_ZONES, "in_view")))),
    "events": (
        *map("_".join, product(_KINDS, (*_ACTIONS, "growing", "leaving", "shifting"))),
        *("anything_entering", "anything_crossing", "upheaval", "speeding_up", "swerve", "jolt"),
    ),
}


class _Flow(NamedTuple):
    """What is left when the far scenery's flow, which is the camera's turning, is taken away."""

    yaw: Floats
    pitch: Floats
    outward: Floats
    down: Floats


def event_cues(users: RoadUserMaps, motion: MotionMaps, stillness: Floats) -> Floats:
    """Return the groups of `EVENT_NAMES`, end to end."""
    covers = users.people_cover, users.vehicle_cover
    scenery = (1 - np.maximum(*covers)) ** 2
    background = motion.trust * scenery + 1e-6
    far = background * _NEAR * (BELOW < 1)
    yaw, pitch = (_quantile(flow, far)[:, None, None] for flow in (motion.across, motion.down))
    flow = _Flow(yaw, pitch, (motion.across - yaw) * np.sign(ACROSS), motion.down - pitch)

    detail = stillness[1] * scenery.min(axis=0) * (BELOW < 3) + 1e-6
    still = total(stillness[0] * detail) / total(detail)
    pace = _pace(motion, flow, background)
    cues = [1 / (1 + np.exp((0.65 - still) / 0.07)), still, *np.mean(pace, axis=1)]
    for cover, count in zip(covers, (users.people_count, users.vehicle_count), strict=True):
        cues += [np.log(total(cover[1] * zone) + 0.5) for zone in _ZONES.values()]
        cues.append(np.log1p(total(count[1])))
    for cover in covers:
        cues += [*_actions(cover * motion.trust, motion, flow), *_size_changes(cover)]
    return np.array([*cues, *_upsets(motion, flow), pace[1][-1] - pace[1][0], *_shakes(flow)])


def _pace(motion: MotionMaps, flow: _Flow, background: Floats) -> list[Floats]:
    speed, road = np.hypot(motion.across, motion.down), background * (abs(BELOW - 3) < 2)
    speeds = [_quantile(speed, background, share) for share in (0.15, 0.5, 0.8)]
    speeds += [_quantile(speed, background * (BELOW < 0)), _quantile(speed, road)]
    sides = [_quantile(flow.outward, background * (side * ACROSS > 6)) for side in (-1, 1)]
    slide = abs(_quantile(motion.across - flow.yaw, road * (abs(ACROSS) < 8)))
    signed = [np.minimum(*sides), np.maximum(*sides), _quantile(flow.down, road, 0.6), slide]
    return [
        *np.log(np.add(speeds, 0.05)),
        *np.arcsinh(np.divide(signed, 0.15)),
        np.log(_quantile(motion.unexplained, background) + 0.3),
        np.tanh(abs(flow.yaw.ravel()) / 4),
    ]


def _actions(cover: Floats, motion: MotionMaps, flow: _Flow) -> list[Floats]:
    """`_ACTIONS`, each at its strongest moment. What stands still drifts outwards, never in."""
    inward = np.tanh((-flow.outward).clip(0) / 2)
    # Growth is one over the time to contact.
    growth = (np.gradient(motion.across, axis=2) + np.gradient(motion.down, axis=1)) / (2 * CELL)
    looming = 5 * growth.clip(0, 0.2)
    actions = [
        inward,
        inward * _NEAR * _CLOSE,
        np.tanh(abs(flow.outward) / 3) * _PATH,
        looming * _PATH,
        looming * np.exp(-0.5 * (flow.outward.clip(0) / 2) ** 2) * _NEAR,
        np.tanh(flow.down.clip(0) / 2) * _PATH * _CLOSE,
    ]
    return [np.log(total(cover * action).max() + 0.25) for action in actions]


def _size_changes(cover: Floats) -> list[Floats]:
    """Between the first moment and the last, which catches what falls between the flows."""
    first, last = np.log(total(cover[::2] * _PATH) + 2)
    shift = total(abs(cover[-1] - cover[0]) * _NEAR)
    return [(last - first).clip(0), (first - last).clip(0), np.sqrt(shift)]


def _upsets(motion: MotionMaps, flow: _Flow) -> list[Floats]:
    """These need no road user to be recognised, so animals and debris count too."""
    ahead = _PATH * (abs(BELOW - 1.5) < 3)
    upsets = [
        motion.trust * np.tanh((-flow.outward).clip(0) / 2) * _NEAR,
        motion.trust * np.tanh(abs(flow.outward) / 3) * ahead,
        np.tanh(motion.unexplained / 10) * ahead,
    ]
    return [np.log(total(upset).max() + 0.5) for upset in upsets]


def _shakes(flow: _Flow) -> list[Floats]:
    return [np.log(turn.std() + 0.1) for turn in (flow.yaw, flow.pitch)]


def _quantile(maps: Floats, weights: Floats, share: float = 0.5) -> Floats:
    """Of each moment's map."""
    values, weights = (one.reshape(len(maps), -1) for one in (maps, weights))
    order = values.argsort(axis=1)
    running = np.take_along_axis(weights, order, axis=1).cumsum(axis=1)
    moments = np.arange(len(maps))
    return values[moments, order[moments, (running >= share * running[:, -1:]).argmax(axis=1)]]
