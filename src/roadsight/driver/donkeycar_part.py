"""A Donkeycar part that drives with a network from `roadsight driver export`.

It needs only ONNX Runtime and NumPy. Put this file beside manage.py, and add these lines to
manage.py just above `if model_path:`. Then start it with no --model.

    from roadsight_pilot import RoadsightPilot
    pilot = RoadsightPilot("models/car.onnx", loop_hz=cfg.DRIVE_LOOP_HZ)
    V.add(pilot, inputs=pilot.inputs, outputs=pilot.outputs, run_condition="run_pilot")
"""

from __future__ import annotations

import os
import time
import warnings
from collections import deque

import numpy as np

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # ONNX Runtime reads this as it loads

import onnxruntime

PAUSE_S = 1.0
"""The part does not run while a person drives. After this long, its frames are too old to use."""


class RoadsightPilot:
    """`run` takes each camera's RGB picture, of any size, and returns steer and throttle."""

    def __init__(self, path: str | os.PathLike, loop_hz: float = 20) -> None:
        self._session = onnxruntime.InferenceSession(
            os.fspath(path), providers=["CPUExecutionProvider"]
        )
        about = self._session.get_modelmeta().custom_metadata_map
        if "frame_rate" not in about:
            raise ValueError(f"{path}: write this with `roadsight driver export --donkeycar`.")
        _, channels, self._height, self._width = self._session.get_inputs()[0].shape
        stereo = about["cameras"] == "2"
        self.inputs = ["cam/image_array_a", "cam/image_array_b"] if stereo else ["cam/image_array"]
        self.outputs = ["pilot/angle", "pilot/throttle"]
        stride = loop_hz / float(about["frame_rate"])
        if stride < 0.9:
            raise ValueError(
                f"{path}: the network reads {float(about['frame_rate']):g} frames a second, and "
                f"the loop gives {loop_hz:g}. Raise DRIVE_LOOP_HZ, or train with --frame-rate."
            )
        # Training takes every frame of a log whose rate is within a tenth of the network's.
        stride = stride if stride > 1.1 else 1
        frames = channels // (3 * len(self.inputs))
        self._ages = [round(stride * age) for age in reversed(range(frames))]
        self._history: deque[np.ndarray] = deque(maxlen=self._ages[0] + 1)
        self._last_run_s = 0.0

    def run(self, *pictures: np.ndarray | None) -> tuple[float, float]:
        """The means of the predicted steps. With no picture, or on a NaN, the car stops."""
        if len(pictures) != len(self.inputs):
            raise ValueError(f"this network needs the inputs {self.inputs}.")
        views = [self._fit(picture) for picture in pictures if picture is not None]
        if len(views) < len(pictures) or time.monotonic() - self._last_run_s > PAUSE_S:
            self._history.clear()
        if len(views) < len(pictures):
            warnings.warn(f"The car is stopped until it has all of {self.inputs}.", stacklevel=1)
            return 0.0, 0.0
        self._history.appendleft(np.concatenate(views))
        # Until there are enough frames, the oldest stands in for those before it.
        frames = [self._history[min(age, len(self._history) - 1)] for age in self._ages]
        steps = self._session.run(["steer", "throttle"], {"frames": np.concatenate(frames)[None]})
        self._last_run_s = time.monotonic()
        steer, throttle = (float(np.mean(values)) for values in steps)
        return (steer, throttle) if np.isfinite([steer, throttle]).all() else (0.0, 0.0)

    def _fit(self, picture: np.ndarray) -> np.ndarray:
        """(colour, height, width), stretched and scaled as in training."""
        height, width = picture.shape[:2]
        planes = np.broadcast_to(np.atleast_3d(picture)[..., :3], (height, width, 3))
        fitted = stretched(planes.transpose(2, 0, 1), self._height, self._width)
        return fitted.astype(np.float32) / np.float32(255) - np.float32(0.5)


def stretched(planes: np.ndarray, height: int, width: int) -> np.ndarray:
    """As OpenCV resizes in training. On dark footage, a network notices even the rounding."""
    shrinking = planes.shape[1] / height, planes.shape[2] / width
    by_area = max(shrinking) >= 1.5
    if by_area and min(shrinking) >= 1:
        return _averaged(planes, height, width)
    return _interpolated(planes, height, width, by_area)


def _averaged(planes: np.ndarray, height: int, width: int) -> np.ndarray:
    def areas(old: int, new: int) -> np.ndarray:
        edges, places = np.arange(new + 1)[:, None] * old / new, np.arange(old)
        overlaps = np.minimum(edges[1:], places + 1) - np.maximum(edges[:-1], places)
        return (overlaps.clip(0, None) * new / old).astype(np.float32)

    down, across = areas(planes.shape[1], height), areas(planes.shape[2], width)
    return np.floor(down @ planes.astype(np.float32, order="C") @ across.T + 0.5)


def _interpolated(planes: np.ndarray, height: int, width: int, by_area: bool) -> np.ndarray:
    def neighbours(old: int, new: int) -> list[tuple[np.ndarray, np.ndarray]]:
        places = np.arange(new)
        before, share = np.divmod((places + 0.5) * old / new - 0.5, 1)
        if by_area:
            before = np.floor(places * (1 / (new / old)))
            share = (places + 1 - (before + 1) * (new / old)).astype("f4").clip(0, None) % 1
        return [
            ((before + side).clip(0, old - 1).astype(int), np.rint(2048 * weight).astype(np.int32))
            for side, weight in enumerate([1 - share, share])
        ]

    down, across = neighbours(planes.shape[1], height), neighbours(planes.shape[2], width)
    rows = np.add(*(planes[:, :, at] * weight for at, weight in across)) >> 4
    return (np.add(*(rows[:, at] * weight[:, None] >> 16 for at, weight in down)) + 2) >> 2
