"""Sky, hills, trees and shadows."""

from functools import cache

import cv2
import numpy as np

from roadsight.simulator.shapes import Layer, Shape, cutout, join, patch
from roadsight.simulator.textures import Canvas, Random, Texture, opaque, rough_noise, tint

_HORIZON, _ZENITH = (200, 212, 222), (84, 136, 204)


def sky(random: Random, shape: tuple[int, int], hills: float) -> Texture:
    """Clouds over three ranges of hills, the highest of which covers the share `hills`."""
    rise = np.linspace(1, 0, shape[0], dtype=np.float32)[:, None, None]
    low, high = np.array([_HORIZON, _ZENITH], np.float32)
    colours = low + (high - low) * rise**0.65
    billows = rough_noise(random, shape, (4, 16), 5, 0.52)[..., None]
    cloud = np.clip((billows - 0.15) * 0.8, 0, 0.95) * np.minimum(rise * 5, 1)
    colours = colours + (265 - 14 * billows.clip(1, 3) - colours) * cloud
    woods = rough_noise(random, shape, (16, 128), 3)[..., None]
    for rank, colour in enumerate([(150, 170, 190), (122, 146, 152), (98, 124, 110)]):
        ridge = rough_noise(random, (1, shape[1]), (1, 12 + 4 * rank), 1)
        for octave in range(1, 6):
            ridge += 0.45**octave * rough_noise(random, (1, shape[1]), (1, 16 << octave), 1)
        top = hills * (1 - rank / 3.4) * (0.65 + 0.25 * ridge[..., None])
        cover = np.clip((top - rise) * shape[0], 0, 1)
        colours += (np.array(colour, np.float32) + (3 + 2 * rank) * woods - colours) * cover
    return opaque(colours)


def meadow(random: Random) -> Texture:
    """Patches of grass, earth and sand, with detail from metres down to centimetres."""
    shape = (1024, 1024)
    colours = np.full((*shape, 3), (92, 122, 62), np.float32)
    for soil in ((126, 98, 72), (176, 162, 126)):
        cover = np.clip(rough_noise(random, shape, (8, 8), 5) * 2 - 0.6, 0, 1)[..., None]
        colours += (np.array(soil, np.float32) - colours) * cover
    return opaque(colours * (1 + 0.11 * rough_noise(random, shape, (32, 32), 4, 1.0)[..., None]))


def tree(random: Random, height: float, trunk: float = 0.3) -> Shape:
    """A tree with its shadow. `trunk` is the bare share of its height; a bush has none."""
    width = height * (random.uniform(0.6, 0.8) if trunk else 1.5)
    canvas = Canvas(width, height, 256 / height)
    middle, reach = height * (1 + trunk) / 2, np.array([width, height * (1 - trunk)]) / 2
    if not trunk:
        middle, reach[1] = height * 0.35, height * 0.6
    clumps = random.normal(size=(34, 2))
    clumps *= (0.7 * random.random(34) ** 0.4 / np.hypot(*clumps.T))[:, None]
    for clump in clumps[: 7 if trunk else 0]:
        joints = np.array([(0, 0), (0, height * trunk), clump * reach + (0, middle)])
        canvas.limb(joints, [height * 0.022, height * 0.016, height * 0.004], (66, 54, 44))
    green = np.array([random.uniform(62, 112), random.uniform(100, 126), random.uniform(40, 62)])
    for clump in clumps[np.argsort(clumps[:, 1])]:
        for leaf in random.normal(0, 0.1, (44, 2)).clip(-0.22, 0.22):
            light = 0.85 + 0.3 * (clump[1] - clump[0] / 2) + 2 * leaf[1] + random.normal(0, 0.12)
            x, y = (clump + leaf) * reach
            canvas.oval(x, y + middle, (height * 0.014, height * 0.01), tint(green, light))
    return join([shadow(width, width * 0.8, 0.4), cutout(canvas)])


def shadow(width: float, length: float, darkness: float) -> Shape:
    return patch(_blot(darkness), width, length, Layer.SHADOWS)


@cache
def _blot(darkness: float) -> Texture:
    pixels = np.zeros((48, 48, 4), np.uint8)
    pixels[6:-6, 6:-6, 3] = round(255 * darkness)
    return Texture(np.asarray(cv2.GaussianBlur(pixels, (0, 0), 2.2), np.uint8))
