"""Cars: a side profile drawn out across the width, with painted panels."""

from itertools import pairwise

import numpy as np

from roadsight.simulator.nature import shadow
from roadsight.simulator.shapes import Shape, face, join
from roadsight.simulator.textures import Canvas, Colour, Random, Texture, noise, tint

PAINTS = [
    (226, 228, 230),
    (168, 172, 178),
    (38, 41, 48),
    (156, 30, 34),
    (40, 72, 128),
    (96, 102, 110),
    (222, 178, 44),
]
# From the tail to the nose, as z and y: tail, boot, rear window, roof, windscreen, bonnet, nose.
_PROFILES = [
    [(-2.2, 0.0), (-2.2, 0.92), (-1.6, 1.0), (-0.9, 1.42), (0.4, 1.44), (1.15, 0.98), (2.2, 0.76)],
    [(-2.0, 0.0), (-2.0, 0.95), (-1.95, 1.0), (-1.5, 1.48), (0.3, 1.5), (1.1, 1.0), (2.0, 0.78)],
    [(-2.3, 0.0), (-2.3, 1.05), (-2.26, 1.12), (-1.95, 1.7), (0.5, 1.7), (1.2, 1.14), (2.3, 0.94)],
]
_WIDTH, _ROOF_WIDTH, _DETAIL = 1.8, 1.36, 110
_GLASS, _RUBBER, _CHROME = (52, 66, 80), (20, 20, 22), (190, 194, 198)


def car(random: Random, paint: Colour) -> Shape:
    """A car that points along z."""
    profile = np.array(_PROFILES[random.integers(len(_PROFILES))])
    profile = np.vstack([profile, (profile[-1, 0], 0)])
    faces = [shadow(_WIDTH + 0.9, 2 * profile[-1, 0] + 1.8, 0.8), *_sides(random, profile, paint)]
    panels = [_tail, _metal, _window, _metal, _window, _metal, _nose]
    parts = list(zip(pairwise(profile), panels, strict=True))
    for index in (3, 2, 4, 1, 5, 0, 6):
        (start, end), draw = parts[index]
        # Each panel is painted as seen from its own end of the car.
        way, top, foot = (1, end, start) if index < 4 else (-1, start, end)
        width = _ROOF_WIDTH if index == 3 else _WIDTH
        canvas = Canvas(width, float(np.hypot(*(top - foot))), _DETAIL)
        draw(canvas, paint)
        corner, down = (-way * width / 2, top[1], top[0]), (0, *(foot - top)[::-1])
        faces.append(face(canvas.texture(), corner, (way * width, 0, 0), down))
    return join(faces)


def _sides(random: Random, profile: np.ndarray, paint: Colour) -> list[Shape]:
    """Doors stand upright, and the windows above them lean inwards."""
    half, roof, waist = profile[-1, 0], profile[:, 1].max(), profile[2, 1]
    canvas = Canvas(2 * half, roof, _DETAIL)
    canvas.polygon(np.maximum(profile, (-9, 0.2)), paint)
    glass = profile[2:6] + np.array([(0.25, 0.02), (0.08, -0.07), (-0.05, -0.07), (-0.2, 0.04)])
    canvas.polygon(glass, _GLASS)
    canvas.box(-0.3, waist, 0.1, roof - waist - 0.07, _RUBBER)
    for z in (-1.15, -0.25, 0.95):
        canvas.box(z, 0.3, 0.012, waist - 0.3, tint(paint, 0.5))
    for z in (-1.05, -0.15):
        canvas.box(z, waist - 0.17, 0.18, 0.035, _CHROME)
    canvas.box(-half, waist - 0.28, 0.25, 0.15, (160, 20, 20))
    canvas.box(half - 0.3, profile[6, 1] - 0.17, 0.3, 0.12, (225, 230, 235))
    gleam = np.array([[1.15], [1.0], [0.9], [1.12], [0.95], [0.8], [0.7], [0.5], [0.5]])
    canvas.shade(gleam + 0.04 * noise(random, (9, 24), (3, 8)))
    for z in (0.85 - half, half - 0.85):
        canvas.oval(z, 0.36, (0.4, 0.38), (12, 12, 14))
        canvas.oval(z, 0.33, (0.33, 0.33), (30, 30, 32))
        for spoke in np.arange(7) * 2 * np.pi / 7:
            rim = z + 0.2 * np.cos(spoke), 0.33 + 0.2 * np.sin(spoke)
            canvas.limb([(z, 0.33), rim], [0.04, 0.03], tint(_CHROME, 0.85))
    lean, cut = (_WIDTH - _ROOF_WIDTH) / 2, round((roof - waist) * _DETAIL)
    faces = []
    for way in (1, -1):
        pixels = canvas.pixels[:, ::way]
        corner = np.array([way * _WIDTH / 2, waist, -way * half])
        rise, along = np.array([-way * lean, roof - waist, 0]), (0, 0, way * 2 * half)
        faces += [
            face(Texture(pixels[:cut].copy()), corner + rise, along, -1.1 * rise),
            face(Texture(pixels[cut:].copy()), corner, along, (0, -waist, 0)),
        ]
    return faces


def _metal(canvas: Canvas, paint: Colour) -> None:
    canvas.fill(np.array(paint) * 0.85 + (30, 35, 42))
    canvas.shade(np.array([[0.8, 1.0, 1.06, 1.0, 0.8]]))


def _window(canvas: Canvas, paint: Colour) -> None:
    height = canvas.height_m
    for inset, colour in ((0.0, paint), (0.07, _GLASS)):
        foot, top = _WIDTH / 2 - inset, _ROOF_WIDTH / 2 - inset
        high = height - inset
        canvas.polygon([(-foot, 0), (foot, 0), (top, high), (-top, high)], colour)
    for x in (-0.36, 0.36):
        canvas.oval(x, height * 0.45, (0.11, height * 0.17), tint(_GLASS, 0.6))
        canvas.oval(x, height * 0.17, (0.23, height * 0.16), tint(_GLASS, 0.6))
    canvas.shade(np.array([[1.5, 1.25, 1.1], [1.1, 0.9, 0.8], [0.7, 0.7, 0.7]]) ** 0.8)


def _end(canvas: Canvas, paint: Colour) -> None:
    """The tyres, body and bumper that both ends have."""
    half, top = _WIDTH / 2, canvas.height_m
    canvas.box(-half + 0.1, 0.12, _WIDTH - 0.2, 0.2, (10, 10, 12))
    for x in (-half + 0.14, half - 0.14):
        canvas.limb([(x, 0.1), (x, 0.4)], [0.12, 0.12], _RUBBER)
    side = np.array([(half - 0.08, 0.22), (half, 0.32), (half, top)])
    canvas.polygon([*side, *(side[::-1] * (-1, 1))], paint)
    canvas.box(-half + 0.08, 0.22, _WIDTH - 0.16, 0.09, (30, 30, 33))
    gleam = np.array([1.12, 0.92, 0.72, 1.0, 0.7, 0.6, 0.6])
    canvas.shade(np.outer(gleam, [0.78, 0.97, 1, 1, 1, 0.97, 0.78]))


def _tail(canvas: Canvas, paint: Colour) -> None:
    _end(canvas, paint)
    top = canvas.height_m
    for way in (-1, 1):
        lamp = [(0.88, top - 0.07), (0.45, top - 0.1), (0.5, top - 0.22), (0.88, top - 0.25)]
        canvas.polygon(np.array(lamp) * (way, 1), (150, 14, 18))
        canvas.oval(way * 0.72, top - 0.16, (0.1, 0.04), (240, 60, 44))
    canvas.oval(0, top - 0.12, (0.05, 0.035), _CHROME)
    _plate(canvas, top - 0.36)


def _nose(canvas: Canvas, paint: Colour) -> None:
    _end(canvas, paint)
    top = canvas.height_m
    grille = [(-0.44, top - 0.05), (0.44, top - 0.05), (0.36, top - 0.25), (-0.36, top - 0.25)]
    canvas.polygon(grille, _RUBBER)
    canvas.box(-0.38, top - 0.15, 0.76, 0.015, _CHROME)
    canvas.box(-0.6, 0.3, 1.2, 0.11, _RUBBER)
    for way in (-1, 1):
        lamp = [(0.87, top - 0.02), (0.48, top - 0.08), (0.48, top - 0.18), (0.85, top - 0.17)]
        canvas.polygon(np.array(lamp) * (way, 1), (150, 160, 170))
        canvas.oval(way * 0.69, top - 0.11, (0.1, 0.05), (255, 253, 240))
    _plate(canvas, 0.36)


def _plate(canvas: Canvas, foot: float) -> None:
    canvas.box(-0.24, foot, 0.48, 0.11, (228, 228, 222))
    for x in (-0.2, -0.14, -0.04, 0.02, 0.08, 0.16):
        canvas.box(x, foot + 0.025, 0.035, 0.06, (70, 70, 76))
