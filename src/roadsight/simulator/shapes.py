"""Things in a scene, as textured parallelograms. x points right, y up and z ahead."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

from roadsight.core.model import Floats
from roadsight.simulator.textures import Canvas, Texture


class Layer(IntEnum):
    """Layers are painted in this order, and each from far to near."""

    MARKINGS = 0
    SHADOWS = 1
    BACKDROP = 2
    OBJECTS = 3


@dataclass(frozen=True)
class Shape:
    """Faces that show from their front only. Those that share an anchor are painted in order."""

    textures: Sequence[Texture]
    geometry: Floats
    """(face, 3, 3): the top left corner from the anchor, the top edge and the left edge."""
    anchors: Floats
    """(face, 2): x and z on the ground."""
    layers: NDArray[np.integer]
    turns: NDArray[np.bool_]
    """Whether each face turns to look at the camera."""

    def moved(self, x: float, z: float) -> Shape:
        return replace(self, anchors=self.anchors + np.array([x, z]))

    def scaled(self, factor: float) -> Shape:
        return replace(self, geometry=self.geometry * factor)

    def turned(self, angle: float) -> Shape:
        """Turn clockwise, seen from above, about the anchors."""
        return replace(self, geometry=self.geometry @ turning(angle))


def turning(angle: float) -> Floats:
    """The matrix that turns row vectors clockwise, seen from above."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])


def face(
    texture: Texture,
    corner: ArrayLike,
    across: ArrayLike,
    down: ArrayLike,
    layer: Layer = Layer.OBJECTS,
    turns: bool = False,
) -> Shape:
    geometry = np.array([[corner, across, down]], float)
    return Shape([texture], geometry, np.zeros((1, 2)), np.array([layer]), np.array([turns]))


def cutout(canvas: Canvas) -> Shape:
    """A painting that stands on the ground and looks at the camera."""
    width, height = canvas.width_m, canvas.height_m
    corner = (-width / 2, height, 0)
    return face(canvas.texture(), corner, (width, 0, 0), (0, -height, 0), turns=True)


def patch(texture: Texture, width: float, length: float, layer: Layer) -> Shape:
    """A painting that lies on the ground."""
    return face(texture, (-width / 2, 0, length / 2), (width, 0, 0), (0, 0, -length), layer)


def join(shapes: Sequence[Shape]) -> Shape:
    return Shape(
        [texture for shape in shapes for texture in shape.textures],
        np.concatenate([shape.geometry for shape in shapes]),
        np.concatenate([shape.anchors for shape in shapes]),
        np.concatenate([shape.layers for shape in shapes]),
        np.concatenate([shape.turns for shape in shapes]),
    )
