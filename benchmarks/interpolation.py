"""Phase interpolation: its gain over blending by size of motion, and its speed.

    python benchmarks/interpolation.py [VIDEO...]

Frames of the videos are dropped and made again. With no video, it times the method, and compares
it with the world's true in-between frames.
"""

import argparse
import time
from functools import cache

import cv2
import numpy as np
import pandas as pd

from roadsight.probing.interpolation import phase, pyramid
from roadsight.probing.interpolation.motion import motion_px
from roadsight.recordings.video import Video
from roadsight.simulator.drive import WorldDrive

SIZE = (94, 168)
MOTION_BINS = [0, 1, 2, 4, 6, 8, 12, 16, 24, np.inf]


def psnr(made, truth):
    return 10 * np.log10(255**2 / np.mean((made.astype(float) - truth) ** 2))


def gains(recording, half_gaps, every_s):
    """Rows of the gap in frames, the motion across it, and PSNR for phase and for blending."""
    rate, reach = recording.frame_rate, max(half_gaps)
    middles = np.arange(reach, recording.duration_s * rate - reach - 1, round(every_s * rate))
    offsets = sorted([0, *half_gaps, *(-gap for gap in half_gaps)])
    numbers = np.unique(np.add.outer(middles, offsets))
    frames = dict(
        zip(numbers, recording.read((numbers / rate).tolist(), SIZE).pixels[:, 0], strict=True)
    )
    for middle in middles:
        for gap in half_gaps:
            ends, truth = np.stack([frames[middle - gap], frames[middle + gap]]), frames[middle]
            before, after = np.abs(ends.astype(int) - truth).mean(axis=(1, 2, 3))
            # In footage with black or repeated frames, the dropped one is not half way.
            if gap == half_gaps[0] and not min(before, after) > 0.4 * max(before, after):
                break
            made = phase.interpolate(ends, [(0, 1, 0.5)])[0]
            yield 2 * gap, motion_px(*ends), psnr(made, truth), psnr(ends.mean(0).round(), truth)


def print_gains(title, rows):
    table = pd.DataFrame(rows, columns=["gap", "motion_px", "phase_db", "blend_db"])
    table["gain_db"] = table["phase_db"] - table["blend_db"]
    gap, motion = table.pop("gap"), table.pop("motion_px")
    few = motion.between(1, 6)
    print(f"\n{title}: {table['gain_db'][few].mean():.1f} dB over {few.sum()} frames at 1-6 px")
    for groups in table.groupby(pd.cut(motion, MOTION_BINS)), table[few].groupby(gap):
        print(groups.mean().round(1).assign(frames=groups.size()))


@cache
def plain_filters(height, width):
    """For each level, its part of the spectrum, its eight filters and its frequencies."""
    down, right = np.meshgrid(
        *(np.fft.fftfreq(n) * 2 * np.pi for n in (height, width)), indexing="ij"
    )
    scale = np.log2(pyramid.FINEST / np.maximum(np.hypot(down, right), 1e-9)) * 2
    directions = np.arange(8) * np.pi / 8
    turns = np.angle(np.exp(1j * (np.arctan2(down, right) - directions[:, None, None]))) * 8 / np.pi
    coarsest = pyramid.COARSEST_WAVES * 2 * np.pi / min(height, width)
    levels, held = [], 0
    for step in range(int(np.log2(pyramid.FINEST / coarsest) * 2), -1, -1):
        filters = np.cos(turns.clip(-1, 1) * np.pi / 2) * np.cos(
            (scale - step).clip(-1, 1) * np.pi / 2
        )
        frequency = pyramid.FINEST / 2 ** (step / 2)
        part = np.ix_(*(np.abs(axis) <= frequency * 2**0.5 for axis in (down[:, 0], right[0])))
        waves = frequency * np.stack([np.sin(directions), np.cos(directions)], axis=1)
        levels.append((part, [one[part] for one in filters], waves))
        held = held + (filters**2).sum(axis=0)
    return levels, 1 - held - np.roll(held[::-1, ::-1], 1, axis=(0, 1))


def plain_interpolate(first, second, fraction):
    """The same method, one frame at a time, with each level subsampled as is usual."""
    margins = [(13, 13), (12, 12), (0, 0)]  # to the sizes that the library's FFTs use
    a, b = (
        np.fft.fft2((np.pad(frame, margins, "edge") @ phase.TO_OPPONENT.T).transpose(2, 0, 1))
        for frame in (first, second)
    )
    levels, rest = plain_filters(*a.shape[1:])
    result = ((1 - fraction) * a + fraction * b) * rest / 2
    motion = np.zeros((1, 1, 2))
    for (rows, columns), filters, waves in levels:
        motion = cv2.resize(motion, filters[0].shape[::-1])
        weights, excesses = [], []
        for gain, wave in zip(filters, waves, strict=True):
            early, late = (np.fft.ifft2(one[:, rows, columns] * gain) for one in (a, b))
            change = early[0] * late[0].conj()
            excesses.append((np.angle(change) - motion @ wave + np.pi) % (2 * np.pi) - np.pi)
            weights.append(np.abs(change) ** 0.5)
            turn = motion @ wave + excesses[-1]
            band = (1 - fraction) * np.exp(-1j * fraction * turn) * early
            band += fraction * np.exp(1j * (1 - fraction) * turn) * late
            result[:, rows, columns] += np.fft.fft2(band) * gain
        weight = np.stack(weights, axis=-1) / np.mean(weights)
        normal = np.tensordot(weight, waves[:, :, None] * waves[:, None], 1)
        normal += np.eye(2) * phase.DAMPING * 4 * (waves[0] ** 2).sum()
        pull = (weight * np.stack(excesses, axis=-1)) @ waves
        motion = motion + np.linalg.solve(normal, pull[..., None])[..., 0]
    picture = 2 * np.fft.ifft2(result).real.transpose(1, 2, 0) @ phase.TO_OPPONENT
    return picture[13:-13, 12:-12].clip(0, 255).round()


def print_speed():
    """Half speed: one new frame between each pair, so no pair is shared."""
    clip = WorldDrive(seconds=10, seed=5).read(np.arange(61) / 40, SIZE).pixels[:, 0]
    frames, truth = clip[::2], clip[1::2]
    wanted = [(index, index + 1, 0.5) for index in range(len(truth))]
    ways = {
        "roadsight": lambda: phase.interpolate(frames, wanted),
        "plain NumPy": lambda: [plain_interpolate(frames[a], frames[b], at) for a, b, at in wanted],
    }
    seconds = {}
    for name, way in ways.items():
        times = []
        for _ in range(3):
            start = time.perf_counter()
            made = np.array(way())
            times.append(time.perf_counter() - start)
        seconds[name] = min(times) / len(wanted)
        print(f"{name}: {seconds[name] * 1000:.1f} ms a frame, {psnr(made, truth):.1f} dB")
    print(f"ratio: {seconds['plain NumPy'] / seconds['roadsight']:.1f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="*")
    if not (videos := parser.parse_args().videos):
        print_speed()
        print_gains("The world", gains(WorldDrive(seconds=300, seed=6), [0.5, 1, 2, 4], 3))
    else:
        real = [row for path in videos for row in gains(Video(path), [1, 2, 4, 8, 16], 0.6)]
        print_gains("Real footage", real)
