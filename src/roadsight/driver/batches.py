"""Assembling varied training batches, on the CPU or on an accelerator."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
import torch

from roadsight.core.model import Floats
from roadsight.driver.dataset import Dataset

BATCH = 32
_MIRRORED_SHARE = 0.3
_MOST_SHIFT = 4
_MOST_LOG_GAIN = 0.3


@dataclass(frozen=True)
class Draw:
    """Which windows are in a batch, and how each is varied. All its frames get the same."""

    starts: np.ndarray
    mirrored: np.ndarray
    shifts: np.ndarray
    """Pixels down and to the right. What leaves on one side comes back on the other."""
    gains: Floats

    @classmethod
    def plain(cls, starts: np.ndarray) -> Draw:
        count = len(starts)
        return cls(starts, np.zeros(count, bool), np.zeros((count, 2), int), np.ones(count))

    @classmethod
    def varied(cls, starts: np.ndarray, random: np.random.Generator, mirror: bool) -> Draw:
        count = len(starts)
        return cls(
            starts,
            random.random(count) < _MIRRORED_SHARE * mirror,
            random.integers(-_MOST_SHIFT, _MOST_SHIFT + 1, (count, 2)),
            np.exp(random.uniform(-_MOST_LOG_GAIN, _MOST_LOG_GAIN, count)),
        )


class Batches:
    """Turns draws into network inputs and targets. A mirror swaps cameras and negates steer."""

    def __init__(self, data: Dataset, device: torch.device, dtype: torch.dtype) -> None:
        self._data = data
        self._device = device
        on_cpu = device.type == "cpu"
        self._inputs = _CpuInputs(data, dtype) if on_cpu else TensorInputs(data, device, dtype)

    def __call__(self, draw: Draw) -> tuple[torch.Tensor, torch.Tensor]:
        """The inputs are valid until the next call."""
        targets = self._data.targets(draw.starts)
        targets[draw.mirrored, 0] *= -1
        targets_there = torch.from_numpy(targets).flatten(1).to(self._device, non_blocking=True)
        return self._inputs(draw), targets_there


class _CpuInputs:
    """Works a window at a time, while it is in the cache, and into one buffer."""

    def __init__(self, data: Dataset, dtype: torch.dtype) -> None:
        self._data = data
        cameras, colours, height, width = data.frame_shape
        channels = data.frames_a_window * cameras * colours
        self._buffer = torch.empty((BATCH, height, width, channels), dtype=dtype)

    def __call__(self, draw: Draw) -> torch.Tensor:
        count = len(draw.starts)
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            list(pool.map(partial(self._fill, draw), range(count)))
        return self._buffer[:count].permute(0, 3, 1, 2)

    def _fill(self, draw: Draw, index: int) -> None:
        frames = self._data.read(draw.starts[index], self._data.frames_a_window)
        height, width, channels = self._buffer.shape[1:]
        if draw.mirrored[index]:
            frames = frames[:, ::-1]
        pixels = cv2.transpose(frames.reshape(channels, -1)).reshape(height, width, channels)
        if draw.mirrored[index]:
            pixels = pixels[:, ::-1]
        pixels = np.roll(pixels, draw.shifts[index], (0, 1))
        values = np.minimum(np.arange(256) * draw.gains[index] / 255, 1) - 0.5
        # OpenCV has no use for the numbers' meaning here, so it looks up their bits.
        bits = torch.int16 if self._buffer.dtype == torch.bfloat16 else torch.int32
        table = torch.from_numpy(values).to(self._buffer.dtype).view(bits).numpy()
        out = self._buffer[index].view(bits).numpy()
        cv2.LUT(pixels.reshape(height, -1), table, out.reshape(height, -1))


class TensorInputs:
    """Varies whole batches on the device, which also holds the frames if they fit."""

    def __init__(self, data: Dataset, device: torch.device, dtype: torch.dtype) -> None:
        self._data, self._device, self._dtype = data, device, dtype
        self._frames: torch.Tensor | None = None
        if len(data) * data.frame_bytes < spare_bytes(device):
            self._frames = torch.empty(
                (len(data), *data.frame_shape), dtype=torch.uint8, device=device
            )
            for first in range(0, len(data), 1024):
                part = data.read(first, min(1024, len(data) - first))
                self._frames[first : first + len(part)] = torch.from_numpy(part)

    def __call__(self, draw: Draw) -> torch.Tensor:
        def send(values: np.ndarray) -> torch.Tensor:
            return torch.from_numpy(values).to(self._device, non_blocking=True)

        length = self._data.frames_a_window
        if self._frames is None:
            windows = send(np.stack([self._data.read(start, length) for start in draw.starts]))
        else:
            windows = self._frames[send(draw.starts[:, None] + np.arange(length))]
        mirrored = send(draw.mirrored).view(-1, 1, 1, 1, 1, 1)
        pixels = (
            torch.where(mirrored, windows.flip(2, 5), windows).flatten(1, 3).permute(0, 2, 3, 1)
        )
        count, height, width, _ = pixels.shape
        rows = send((np.arange(height) - draw.shifts[:, :1]) % height)
        columns = send((np.arange(width) - draw.shifts[:, 1:]) % width)
        pixels = pixels[send(np.arange(count))[:, None, None], rows[:, :, None], columns[:, None]]
        gains = send((draw.gains / 255).astype(np.float32)).view(-1, 1, 1, 1)
        inputs = (pixels * gains).clamp_(max=1).sub_(0.5).permute(0, 3, 1, 2)
        return inputs.to(self._dtype, memory_format=torch.channels_last)


def spare_bytes(device: torch.device) -> int:
    """How much of a device's memory the frames may take."""
    return torch.cuda.mem_get_info(device)[0] // 2 if device.type == "cuda" else 0
