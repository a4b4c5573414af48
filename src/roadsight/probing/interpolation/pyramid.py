"""A complex steerable pyramid whose bands are cut from the spectrum at their own size."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from scipy.fft import next_fast_len

ORIENTATIONS = 8
LEVELS_PER_OCTAVE = 2
FINEST = 0.9 * np.pi
"""Radians a pixel at the centre of the finest level."""
COARSEST_WAVES = 3
"""How many waves of the coarsest level fit on the picture's short side."""
LEVELS_WITHOUT_COLOUR = 2
"""Video stores colour at half size, so the finest octave needs only brightness."""


@dataclass(frozen=True)
class Level:
    """The bands of one scale.

    Each is a small box of the spectrum. It loses its carrier wave, on which no phase difference
    depends.
    """

    index: torch.Tensor
    """(orientation, height, width) places in the flattened spectrum."""
    gain: torch.Tensor
    wave: torch.Tensor
    """(orientation, 2) radians of phase for a pixel of motion down, and to the right."""
    channels: int

    def analyse(self, spectra: torch.Tensor) -> torch.Tensor:
        """Map (picture, channel, frequency) to (picture, channel, orientation, height, width)."""
        boxes = spectra[:, : self.channels].index_select(-1, self.index.flatten())
        return torch.fft.ifft2(boxes.unflatten(-1, self.index.shape).mul_(self.gain))

    def add_to(self, spectra: torch.Tensor, bands: torch.Tensor) -> None:
        boxes = torch.fft.fft2(bands).mul_(self.gain)
        spectra[:, : self.channels].index_add_(-1, self.index.flatten(), boxes.flatten(-3))


@dataclass(frozen=True)
class Pyramid:
    levels: tuple[Level, ...]
    """Coarsest first."""
    rest: torch.Tensor
    """(channel, frequency): the share that no band holds: the low-pass and the high-pass."""


@lru_cache(maxsize=4)
def build_pyramid(height: int, width: int, device: str) -> Pyramid:
    rows, columns = (np.fft.fftshift(np.fft.fftfreq(size)) * 2 * np.pi for size in (height, width))
    down, right = np.meshgrid(rows, columns, indexing="ij")
    radius, angle = np.hypot(down, right), np.arctan2(down, right)
    scale = np.log2(FINEST / np.maximum(radius, 1e-9)) * LEVELS_PER_OCTAVE
    directions = np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
    turns = (angle - directions[:, None, None] + np.pi) % (2 * np.pi) - np.pi
    wedges = _bump(turns * ORIENTATIONS / np.pi)
    places = np.fft.fftshift(np.arange(height * width).reshape(height, width))
    coarsest = COARSEST_WAVES * 2 * np.pi / min(height, width)
    levels, held = [], np.zeros((3, height * width))
    for step in range(int(np.log2(FINEST / coarsest) * LEVELS_PER_OCTAVE), -1, -1):
        gains = wedges * _bump(scale - step)
        boxes = zip(_spans(gains.any(axis=2)), _spans(gains.any(axis=1)), strict=True)
        cuts = [np.ix_(*box) for box in boxes]
        index = np.stack([places[cut] for cut in cuts])
        gain = np.stack([one[cut] for one, cut in zip(gains, cuts, strict=True)])
        channels = 1 if step < LEVELS_WITHOUT_COLOUR else 3
        held[:channels] += np.bincount(index.ravel(), gain.ravel() ** 2, height * width)
        frequency = FINEST / 2 ** (step / LEVELS_PER_OCTAVE)
        wave = frequency * np.stack([np.sin(directions), np.cos(directions)], axis=1)
        levels.append(
            Level(
                torch.tensor(index, device=device),
                _tensor(gain, device).to(torch.complex64),
                _tensor(wave, device),
                channels,
            )
        )
    # Bands cover half of the plane; the other half is the conjugate.
    planes = held.reshape(3, height, width)
    mirrored = np.roll(planes[:, ::-1, ::-1], 1, axis=(1, 2))
    return Pyramid(tuple(levels), _tensor((1 - planes - mirrored).reshape(3, -1), device))


def _bump(distance: np.ndarray) -> np.ndarray:
    """Windows one unit apart whose squares sum to one."""
    return np.where(np.abs(distance) < 1, np.cos(distance * np.pi / 2), 0.0)


def _spans(used: np.ndarray) -> list[np.ndarray]:
    """For each orientation, a run of places that covers those used. All are of one length."""
    size = used.shape[1]
    first, end = used.argmax(axis=1), size - used[:, ::-1].argmax(axis=1)
    length = min(size, next_fast_len(int((end - first)[used.any(axis=1)].max()), real=True))
    return [(start + np.arange(length)) % size for start in first]


def _tensor(values: np.ndarray, device: str) -> torch.Tensor:
    return torch.tensor(values, dtype=torch.float32, device=device)
