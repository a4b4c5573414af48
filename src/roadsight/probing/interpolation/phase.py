"""Phase-based frame interpolation, after Meyer et al. (2015).

This variant uses a steerable pyramid of eight orientations at half-octave steps, and fits one
motion, from brightness alone, to all orientations of a level.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from scipy.fft import next_fast_len
from torch.nn import functional

from roadsight.core.model import Pixels
from roadsight.probing.interpolation.pyramid import ORIENTATIONS, build_pyramid

Between = tuple[int, int, float]
"""Two frames, by index, and the fraction of the way from the first to the second."""

MARGIN = 8
DAMPING = 0.03
"""Keeps the coarser level's motion where a level has little contrast."""
TO_OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])
_BATCH_PIXELS = 2**18


def interpolate(frames: Pixels, wanted: Sequence[Between], *, device: str = "cpu") -> Pixels:
    """Make one frame for each of `wanted` from (frame, height, width, 3).

    Frames and pairs that neighbouring requests share are analysed once.
    """
    made = np.empty((len(wanted), *frames.shape[1:]), np.uint8)
    step = max(1, _BATCH_PIXELS // (frames.shape[1] * frames.shape[2]))
    with torch.no_grad():
        for at in range(0, len(wanted), step):
            made[at : at + step] = _interpolate_batch(frames, wanted[at : at + step], device)
    return made


def _interpolate_batch(frames: Pixels, wanted: Sequence[Between], device: str) -> Pixels:
    requests = np.array(wanted)
    used, ends = np.unique(requests[:, :2].astype(int), return_inverse=True)
    pairs, pair_of = np.unique(ends.reshape(-1, 2), axis=0, return_inverse=True)
    first, second = torch.tensor(pairs.T, device=device)
    pair = torch.tensor(pair_of.ravel(), device=device)
    before, after = first[pair], second[pair]
    fraction = torch.tensor(requests[:, 2], dtype=torch.float32, device=device)[:, None, None]

    height, width = frames.shape[1:3]
    rows, columns = (next_fast_len(side + 2 * MARGIN, real=True) for side in (height, width))
    top, left = (rows - height) // 2, (columns - width) // 2
    colours = torch.tensor(TO_OPPONENT, dtype=torch.float32, device=device)
    pictures = torch.from_numpy(frames[used]).to(device).flatten(1, 2).mT.float()
    pictures = (colours @ pictures).unflatten(-1, (height, width))
    margins = (left, columns - width - left, top, rows - height - top)
    spectra = torch.fft.fft2(functional.pad(pictures, margins, mode="replicate")).flatten(-2)
    pyramid = build_pyramid(rows, columns, device)

    # Everything is built at half strength: the real part, doubled, adds the conjugate bands.
    parts = torch.view_as_real(spectra)
    blend = parts[before].lerp_(parts[after], fraction[..., None])
    result = torch.view_as_complex(blend).mul_(pyramid.rest / 2)
    fraction = fraction[..., None]
    motion = torch.zeros(len(pairs), 2, 1, 1, device=device)
    for level in pyramid.levels:
        bands = level.analyse(spectra)
        change = bands[first, 0] * bands[second, 0].conj()
        turn, motion = _unwrap(change, level.wave, motion)
        turn = turn[pair]
        # Each end frame's phase moves to the moment wanted, so both ends are met exactly.
        early = bands[before].mul_(_phasor(1 - fraction, -fraction * turn))
        late = _phasor(fraction, (1 - fraction) * turn)
        level.add_to(result, early.addcmul_(bands[after], late))

    planes = torch.fft.ifft2(result.unflatten(-1, (rows, columns))).real
    planes = planes[..., top : top + height, left : left + width].flatten(-2)
    pixels = (planes.mT @ (2 * colours)).round_().clamp_(0, 255).to(torch.uint8)
    return pixels.unflatten(1, (height, width)).cpu().numpy()


def _unwrap(
    change: torch.Tensor, wave: torch.Tensor, coarser: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the phase differences nearest to the coarser level's motion, and this level's motion.

    Meyer et al. carry each orientation down alone. One motion fitted to all of them by least
    squares survives bands that hold no contrast.
    """
    motion = functional.interpolate(coarser, change.shape[-2:], mode="bilinear")
    expected = wave @ motion.flatten(2)
    real, imaginary = change.real.flatten(2).contiguous(), change.imag.flatten(2).contiguous()
    excess = torch.atan2(imaginary, real).sub_(expected)
    excess -= (excess / math.tau).round_().mul_(math.tau)

    weight = torch.hypot(real, imaginary).sqrt_()
    weight /= weight.mean((1, 2), keepdim=True) + 1e-9
    down, right = wave.T
    damping = DAMPING * wave[0].square().sum() * ORIENTATIONS / 2
    yy, xy, xx = (torch.stack([down * down, down * right, right * right]) @ weight).unbind(1)
    yy, xx = yy + damping, xx + damping
    y, x = (wave.T @ (weight * excess)).unbind(1)
    step = torch.stack([xx * y - xy * x, yy * x - xy * y], 1) / (yy * xx - xy * xy)[:, None]
    return (expected + excess).view(change.shape), motion + step.view(motion.shape)


def _phasor(size: torch.Tensor, angle: torch.Tensor) -> torch.Tensor:
    # Several times faster than torch.polar, which is not vectorised on the CPU.
    return torch.complex(angle.cos().mul_(size), angle.sin().mul_(size))[:, None]
