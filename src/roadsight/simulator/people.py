"""People who walk, painted limb by limb for each phase of a stride."""

import numpy as np

from roadsight.simulator.nature import shadow
from roadsight.simulator.shapes import Shape, cutout, join
from roadsight.simulator.textures import Canvas, Random, noise, tint

_STRIDE_M = 1.4
_PHASES = 16
_SKINS = [(226, 178, 150), (198, 146, 112), (150, 102, 72), (100, 68, 50)]
_HAIR = [(30, 24, 22), (66, 44, 30), (150, 116, 66), (24, 22, 24)]
_TROUSERS = [(42, 56, 86), (30, 31, 36), (70, 92, 126), (128, 114, 92), (52, 52, 58)]
_COATS = [
    (176, 44, 44),
    (36, 40, 52),
    (222, 222, 216),
    (52, 92, 150),
    (84, 100, 68),
    (208, 156, 52),
    (120, 86, 62),
    (60, 60, 66),
]


class Person:
    def __init__(self, random: Random) -> None:
        self._skin, self._hair, self._trousers, self._coat, self._bag = (
            np.array(colours[random.integers(len(colours))], float)
            for colours in (_SKINS, _HAIR, _TROUSERS, _COATS, _COATS)
        )
        self._long_hair, self._long_coat, self._has_bag = random.random(3) < 0.4
        self._stature = random.uniform(0.93, 1.05)
        folds = 0.09 * noise(random, (72, 48), (24, 14))
        self._light = folds + np.interp(np.arange(48), [14, 33], [1.2, 0.75])
        self._poses: dict[tuple[int, int], Shape] = {}

    def walking(self, walked_m: float, way: int) -> Shape:
        """`way` is 1 to the right, -1 to the left, and 0 along the line of sight."""
        key = int(walked_m / _STRIDE_M * _PHASES) % _PHASES, way
        if key not in self._poses:
            figure = cutout(self._paint(2 * np.pi * key[0] / _PHASES, way))
            self._poses[key] = join([shadow(0.9, 0.7, 0.5), figure]).scaled(self._stature)
        return self._poses[key]

    def _paint(self, phase: float, way: int) -> Canvas:
        canvas = Canvas(1.2, 1.85, 100)
        apart = 0.2 if way else 1.0
        hip = 0.93 + 0.015 * np.cos(2 * phase)

        def bend(x: float, y: float, *bones: tuple[float, float]) -> list[tuple[float, float]]:
            joints = [(x, y)]
            for length, angle in bones:
                x, y = x + way * length * np.sin(angle), y - length * np.cos(angle)
                joints.append((x, y))
            return joints

        def leg(side: int, light: float) -> None:
            thigh = 0.08 + 0.36 * side * np.sin(phase)
            knee = 0.1 + 0.75 * max(0, side * np.cos(phase + 0.6)) ** 2
            joints = bend(side * 0.09 * apart, hip, (0.44, thigh), (0.43, thigh - knee))
            canvas.limb(joints, [0.098, 0.066, 0.045], tint(self._trousers, light))
            x, y = joints[-1]
            canvas.limb([(x, y - 0.01), (x + way * 0.14, y - 0.04)], [0.047, 0.03], (28, 26, 26))

        def arm(side: int, light: float) -> None:
            swing = -0.35 * side * np.sin(phase)
            joints = bend(side * 0.21 * apart, hip + 0.5, (0.29, swing), (0.26, swing + 0.4))
            canvas.oval(joints[-1][0], joints[-1][1] - 0.05, (0.035, 0.05), self._skin)
            canvas.limb(joints, [0.058, 0.05, 0.038], tint(self._coat, light))

        arm(-1, 0.72)
        leg(-1, 0.75)
        leg(1, 1.0)
        if self._has_bag and way:
            back = -way * 0.17
            canvas.limb([(back, hip + 0.38), (back, hip + 0.2)], [0.085, 0.1], self._bag)
        canvas.limb([(0, hip + 0.55), (way * 0.02, hip + 0.68)], [0.045, 0.045], self._skin * 0.8)
        hem = hip - (0.26 if self._long_coat else 0.06)
        edge = np.array([(0.06, hip + 0.6), (0.2, hip + 0.53), (0.165, hip + 0.2), (0.2, hem)])
        edge[:, 0] *= 0.68 if way else 1.0
        canvas.polygon([*edge, *(edge[::-1] * (-1, 1))], self._coat)
        arm(1, 0.86)
        if self._long_hair:
            canvas.oval(-way * 0.045, hip + 0.66, (0.095, 0.15), self._hair)
        canvas.oval(way * 0.01, hip + 0.75, (0.094, 0.098), self._hair)
        canvas.oval(way * 0.04, hip + 0.705, (0.07, 0.09), self._skin)
        canvas.oval(way * 0.025, hip + 0.795, (0.085, 0.045), self._hair)
        for eye in (way * 0.08,) if way else (-0.03, 0.03):
            canvas.oval(eye, hip + 0.72, (0.012, 0.006), self._skin * 0.4)
        canvas.shade(self._light)
        return canvas
