"""Capping the detail of each near person and vehicle by its size. The rest stays sharp."""

from collections.abc import Iterable, Iterator
from itertools import islice

import av
import cv2
import numpy as np

from roadsight.core.model import Floats, Pixels
from roadsight.privacy.near_objects import LEGIBLE_PX, SIZES, near_objects

Region = tuple[float, np.ndarray]
"""The size of detail to remove, as a share of the height, and where."""

READS_PER_S = 3
# The first size decides whether to blur, so it leans towards yes. The others say how strongly.
_LEAST_ODDS, _LEAST_ODDS_OF_LARGER = -3.0, -1.0
_MARGIN_PATCHES = 0.3
_DETAIL = 48
"""How many samples remain across the largest object of a size."""
_MASK_PX = 4


def blurred[Picture: (Pixels, av.VideoFrame)](
    pictures: Iterable[Picture], frame_rate: float
) -> Iterator[Picture]:
    """Frames between two that are read are blurred wherever either is, and on the way between."""
    remaining, step = iter(pictures), max(1, round(frame_rate / READS_PER_S))
    before: Floats | None = None
    while run := list(islice(remaining, 1 if before is None else step)):
        picture = run[-1] if isinstance(run[-1], np.ndarray) else _rgb(run[-1])
        after = near_objects(picture)
        regions = regions_between(after if before is None else before, after, picture.shape[:2])
        yield from (_capped(one, regions) for one in run)
        before = after


def blurred_clip(frames: Pixels, frame_rate: float) -> Pixels:
    return np.stack(list(blurred(frames, frame_rate)))


def blurred_still(picture: Pixels) -> Pixels:
    return next(blurred([picture], 1))


def regions_between(before: Floats, after: Floats, size: tuple[int, ...]) -> list[Region]:
    odds = np.maximum(before, after)
    if before is not after:
        # What is crossing fast may be in neither place halfway, so close gaps along each row.
        gap = np.ones((1, odds.shape[2] // 4 | 1), np.uint8)
        odds = np.stack([cv2.morphologyEx(one, cv2.MORPH_CLOSE, gap) for one in odds])
    patch_px = (np.prod(size) / odds[0].size) ** 0.5
    shape = max(1, size[1] // _MASK_PX), max(1, size[0] // _MASK_PX)
    regions: list[Region] = []
    for doublings, own in enumerate(odds, 1):
        if (largest_px := SIZES[0] * 2**doublings * patch_px) > 0.8 * LEGIBLE_PX:
            least = _LEAST_ODDS_OF_LARGER if regions else _LEAST_ODDS
            mask = (cv2.resize(own, shape) > least).astype(np.uint8)
            if not regions:
                side = 2 * max(2, round(_MARGIN_PATCHES * patch_px / _MASK_PX)) + 1
                mask = cv2.dilate(mask, np.ones((side, side), np.uint8))
            regions.append((largest_px / _DETAIL / size[0], mask))
    return [region for region in regions if region[1].any()]


def _rgb(frame: av.VideoFrame) -> Pixels:
    return np.asarray(frame.to_ndarray(format="rgb24", threads=1), np.uint8)


def _capped[Picture: (Pixels, av.VideoFrame)](picture: Picture, regions: list[Region]) -> Picture:
    if not regions:
        return picture
    if isinstance(picture, np.ndarray):
        _cap(pixels := picture.copy(), regions)
        return pixels
    height: int = picture.height
    planes: np.ndarray = picture.to_ndarray().copy()
    for plane in (planes[:height], *planes[height:].reshape(2, height // 2, -1)):
        _cap(plane, regions)
    frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
    frame.colorspace = picture.colorspace
    return frame


def _cap(plane: np.ndarray, regions: list[Region]) -> None:
    """Shrinking and enlarging again loses the detail for good, which a soft blur may not."""
    size, small = plane.shape[1::-1], plane
    for share, mask in regions:
        cell_px = max(1.0, share * len(plane))
        fewer = max(1, round(size[0] / cell_px)), max(1, round(size[1] / cell_px))
        small = cv2.resize(small, fewer, interpolation=cv2.INTER_AREA)
        cv2.copyTo(cv2.resize(small, size), cv2.resize(mask, size, interpolation=0), plane)
