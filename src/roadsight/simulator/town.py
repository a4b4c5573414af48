"""Buildings, street furniture and the road surface."""

import numpy as np

from roadsight.simulator.shapes import Layer, Shape, cutout, face, join, patch
from roadsight.simulator.textures import Canvas, Random, Texture, opaque, rough_noise, tint

LANE_M, KERB_M, FRONTAGE_M = 3.3, 5.5, 9.0
ROAD_TILE_M = (96.0, 9.0)
_WALLS = [
    (152, 86, 66),
    (206, 190, 160),
    (182, 180, 174),
    (126, 78, 64),
    (218, 208, 192),
    (176, 134, 98),
    (132, 142, 152),
]
_SIGNS = [(150, 34, 36), (28, 78, 62), (32, 54, 104), (34, 34, 38), (196, 120, 30)]
_SHOPS = ["CAFE", "BOOKS", "MARKET", "BAKERY", "HOTEL", "PIZZA", "BANK", "FLOWERS", "DELI"]
_STOREY_M, _SHOP_M = 3.1, 4.2
_STEEL = (58, 62, 66)


def road(random: Random) -> Texture:
    """Two lanes with parking on both sides, pavements, and grass beyond."""
    shape = (384, 4096)
    x = np.abs((np.arange(shape[1]) + 0.5) / shape[1] - 0.5)[None] * ROAD_TILE_M[0]
    z = np.arange(shape[0])[:, None] / shape[0] * ROAD_TILE_M[1]
    grass = x > FRONTAGE_M
    colours = np.full((*shape, 3), (104, 104, 108), np.float32)
    colours *= (
        1 + 0.05 * np.cos(x * 4 * np.pi / LANE_M + np.pi)[..., None] * (x < LANE_M)[..., None]
    )
    for area, colour in [
        ((x < 0.07) & (z < 3.5), (226, 226, 220)),
        (abs(x - LANE_M) < 0.055, (208, 208, 204)),
        (x > KERB_M - 0.12, (74, 74, 76)),
        (x > KERB_M, (196, 194, 188)),
        (x > KERB_M + 0.2, (168, 164, 156)),
        ((x > KERB_M) & ((z % 1.5 < 0.05) | (x % 1.15 < 0.03)), (134, 130, 124)),
        (grass, (104, 128, 66)),
    ]:
        colours[np.broadcast_to(area, shape)] = colour
    grain = rough_noise(random, shape, (3, 48), 7, 0.85)
    return opaque(colours * (1 + np.where(grass, 0.075, 0.022) * grain)[..., None])


def crossing() -> Shape:
    stripe = patch(opaque(np.full((64, 64, 3), 222.0)), 0.5, 3.4, Layer.MARKINGS)
    return join([stripe.moved(x, 0) for x in np.arange(-5, 5.1)])


def building(random: Random, side: int, length: float, storeys: int, shops: bool) -> Shape:
    """A block with its front on x = 0, on the left (`side` -1) or the right (1) of the road."""
    wall = np.array(_WALLS[random.integers(len(_WALLS))], float)
    depth, height = 11.0, _SHOP_M + _STOREY_M * (storeys - 1) + 0.7
    down = (0, -height, 0)
    end = _facade(random, depth, height, wall * 0.86, shops=False)
    front = _facade(random, length, height, wall * (0.8 if side < 0 else 1.05), shops)
    along = (0, 0, -side * length)
    return join(
        [
            face(
                end,
                (min(0, side * depth), height, -length / 2),
                (depth, 0, 0),
                down,
                Layer.BACKDROP,
            ),
            face(front, (0, height, side * length / 2), along, down, Layer.BACKDROP),
        ]
    )


def _facade(random: Random, width: float, height: float, wall: np.ndarray, shops: bool) -> Texture:
    canvas = Canvas(width, height, 30)
    canvas.fill(tint(wall, 1))
    left, trim = -width / 2, tint(wall * 0.5 + 110, 1)
    bays = round(width / 2.3)
    for foot in np.arange(_SHOP_M if shops else _SHOP_M - _STOREY_M - 0.5, height - 3, _STOREY_M):
        canvas.box(left, foot - 0.1, width, 0.1, tint(wall, 0.85))
        for x in left + (np.arange(bays) + 0.5) * width / bays:
            canvas.box(x - 0.7, foot + 0.5, 1.4, 2.0, trim)
            canvas.box(
                x - 0.58, foot + 0.65, 1.16, 1.72, tint((58, 72, 88), random.uniform(0.6, 1.7))
            )
            canvas.box(x - 0.58, foot + 2.37, 1.16, -random.uniform(0.1, 0.8), tint(trim, 0.7))
            canvas.box(x - 0.025, foot + 0.65, 0.05, 1.72, trim)
            canvas.box(x - 0.75, foot + 0.42, 1.5, 0.08, tint(wall, 0.55))
    canvas.box(left, height - 0.4, width, 0.4, trim)
    canvas.box(left, height - 0.55, width, 0.15, tint(wall, 0.55))
    count = round(width / 6) if shops else 0
    for shop in range(count):
        _shop(random, canvas, left + shop * width / count + 0.3, width / count - 0.6)
    stains = 0.025 * rough_noise(random, (128, 128), (4, 4), 5, 0.9)
    canvas.shade(stains + np.linspace(1.05, 0.86, 128)[:, None])
    canvas.pixels[..., 3] = 255
    return canvas.texture()


def _shop(random: Random, canvas: Canvas, left: float, width: float) -> None:
    colour = _SIGNS[random.integers(len(_SIGNS))]
    canvas.box(left, 0, width, 3.9, colour)
    canvas.box(left + 0.15, 0.4, width - 0.3, 2.45, (44, 50, 56))
    for x, y in random.uniform((0.2, 0.45), (width - 0.7, 2.1), (26, 2)):
        goods = random.uniform(50, 170) + random.uniform(0, (70, 45, 30))
        canvas.box(left + x, y, random.uniform(0.12, 0.5), random.uniform(0.12, 0.5), goods)
    for x in np.arange(1.3, width - 0.5, 1.4):
        canvas.box(left + x, 0, 0.08, 2.9, colour)
    canvas.text(_SHOPS[random.integers(len(_SHOPS))], left + width / 2, 3.1, 0.7, (244, 238, 220))


def lamp(side: int) -> Shape:
    canvas = Canvas(4, 7.6, 40)
    joints = [(0, 0), (0, 6.6), (-side * 0.4, 7.2), (-side * 1.4, 7.4)]
    canvas.limb(joints, [0.085, 0.05, 0.04, 0.035], _STEEL)
    canvas.oval(-side * 1.55, 7.36, (0.35, 0.08), (150, 152, 154))
    return cutout(canvas)


def crossing_sign() -> Shape:
    canvas = Canvas(0.8, 3.1, 100)
    canvas.box(-0.035, 0, 0.07, 3.0, (130, 134, 138))
    canvas.box(-0.37, 2.3, 0.74, 0.74, (236, 238, 240))
    canvas.box(-0.34, 2.33, 0.68, 0.68, (24, 82, 170))
    canvas.polygon([(-0.29, 2.39), (0.29, 2.39), (0, 2.95)], (240, 240, 240))
    canvas.limb([(-0.09, 2.44), (0, 2.57), (0.09, 2.44)], [0.015, 0.025, 0.015], _STEEL)
    canvas.limb([(0, 2.57), (0.01, 2.73)], [0.025, 0.03], _STEEL)
    return cutout(canvas)
