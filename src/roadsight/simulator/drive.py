"""The driving world: a small stereo car whose controls show only in how the picture moves.

There is no road and no motion blur, and objects are placed with no regard to the path. Both
controls wander smoothly, with periods of 8 to 40 s.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from roadsight.core.errors import InputError
from roadsight.recordings.base import Signal
from roadsight.simulator import nature
from roadsight.simulator.courses import integral, require_length, wander
from roadsight.simulator.renderer import Landscape, Lens, Pose, RenderedDrive
from roadsight.simulator.shapes import Shape, cutout, join
from roadsight.simulator.textures import Canvas, Random

TOP_SPEED_M_S = 1.6
TOP_TURN_RAD_S = 0.6
BASELINE_M = 0.12
MOST_PACE = 10.0
_SHORTEST_WAVE_S = 8
_STEPS_PER_S = 100
_FIELD_M = 48.0


class WorldDrive(RenderedDrive):
    """A drive over open ground, among objects that are placed with no regard to its path.

    `steer` (-1 to 1, right is positive) sets the rate of turn, and `throttle` (0 to 1) the
    speed. `pace` multiplies both. The seed sets the controls, the textures and the objects.
    """

    frame_rate = 20.0
    size = (94, 168)
    cameras = 2
    lens = Lens(height_m=0.6, focal=(100 / 94, 100 / 168), horizon=0.4)

    def __init__(self, seconds: float = 60.0, seed: int = 0, pace: float = 1.0) -> None:
        require_length(seconds)
        if not 0 < pace <= MOST_PACE:
            raise InputError(f"the pace must be above 0 and at most {MOST_PACE:g}, not {pace:g}.")
        self.name, self.duration_s, self.seed = f"world-{seed}", float(seconds), seed
        random = np.random.default_rng(seed)
        self._times = np.arange(round(seconds * _STEPS_PER_S) + 2) / _STEPS_PER_S
        self._steer = pace * wander(random, self._times, _SHORTEST_WAVE_S)
        self._throttle = pace * (0.5 + 0.5 * wander(random, self._times, _SHORTEST_WAVE_S))
        turned = integral(self._steer * TOP_TURN_RAD_S, _STEPS_PER_S)
        self._heading = random.uniform(0, 2 * np.pi) + turned
        self._x = integral(self._throttle * TOP_SPEED_M_S * np.sin(self._heading), _STEPS_PER_S)
        self._z = integral(self._throttle * TOP_SPEED_M_S * np.cos(self._heading), _STEPS_PER_S)
        self.landscape = Landscape(
            sky=nature.sky(random, (64, 768), hills=0.3),
            ground=nature.meadow(random),
            ground_m=(16, 16),
            straight=False,
            haze=(150, 166, 168),
            haze_m=70,
            seen_m=(1.2, 18),
        )
        self._objects = _objects(random)

    @property
    def signals(self) -> Mapping[str, Signal]:
        return {
            "steer": Signal(self._times, self._steer),
            "throttle": Signal(self._times, self._throttle),
        }

    def scene_at(self, time_s: float) -> tuple[list[Pose], Shape]:
        x, z, heading = (
            float(np.interp(time_s, self._times, track))
            for track in (self._x, self._z, self._heading)
        )
        # The field of objects repeats, so the car never leaves it.
        corner = np.array([x, z]) - _FIELD_M / 2
        anchors = (self._objects.anchors - corner) % _FIELD_M + corner
        return Pose(x, z, heading).pair(BASELINE_M), replace(self._objects, anchors=anchors)


def _objects(random: Random, count: int = 130) -> Shape:
    kinds = [nature.tree(random, 3.0), nature.tree(random, 2.2), nature.tree(random, 0.7, trunk=0)]
    kinds += [_marker(random) for _ in range(6)]
    return join(
        [
            kinds[random.integers(len(kinds))]
            .scaled(random.uniform(0.7, 1.3))
            .moved(*random.uniform(0, _FIELD_M, 2))
            for _ in range(count)
        ]
    )


def _marker(random: Random) -> Shape:
    """A striped post, cone or barrel."""
    width, height, taper = random.uniform((0.15, 0.5, 0.2), (0.6, 1.4, 1.0))
    canvas = Canvas(width + 0.06, height + 0.03, 100)
    colours = random.permutation([225, random.uniform(40, 200), 40]), (235, 235, 228)
    for band in range(5):
        foot, top = (width / 2 * (1 - (1 - taper) * edge / 5) for edge in (band, band + 1))
        low, high = height * band / 5, height * (band + 1) / 5
        canvas.polygon([(-foot, low), (foot, low), (top, high), (-top, high)], colours[band % 2])
    canvas.shade(np.array([[0.75, 1.0, 1.0, 0.75]]))
    return cutout(canvas)
