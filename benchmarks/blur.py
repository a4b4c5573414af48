"""How many of DETR's legible boxes the blur covers, in sources that were never tuned on.

The head saw no reserved source, and the thresholds were chosen on half of them.
A clip's boxes are from a frame halfway between two that the blur reads.

    python benchmarks/blur.py [HEIGHT ...]
"""

import hashlib
import sys
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from measure import DATA

from roadsight.features.scene.layout import FRAME_SIZE
from roadsight.privacy.blur import READS_PER_S, regions_between
from roadsight.privacy.near_objects import LEGIBLE_PX, near_objects
from roadsight.recordings.framing import Framed
from roadsight.recordings.open import open_recording

sys.path.append(str(Path(__file__).parents[1] / "tools"))
from demand import read_demand
from teacher import middle_boxes, sized_boxes

LEAST_COVER = 0.9


def covers(path: Path, height: int) -> list[tuple[float, float]]:
    """For each legible box, the share of it that is blurred; and that share of the picture."""
    size = height, height * 16 // 9
    boxes = sized_boxes(middle_boxes(path), size, 0.7)
    if not (boxes := boxes[boxes[:, 4] >= LEGIBLE_PX]).size:
        return []
    video = Framed(open_recording(path), FRAME_SIZE)
    times_s = [0] if video.is_still else 1 + np.array([-0.5, 0.5]) / READS_PER_S
    odds = [near_objects(cv2.resize(one, size[::-1])) for one in video.read(times_s).pixels[:, 0]]
    blurred = np.zeros(size, np.uint8)
    for _, mask in regions_between(odds[0], odds[-1], size):
        blurred |= cv2.resize(mask, size[::-1])
    corners = boxes[:, :4].clip(0).round().astype(int)
    return [(blurred[b:d, a:c].mean(), blurred.mean()) for a, b, c, d in corners]


def main() -> None:
    items = read_demand(DATA / "demand").query("reserved")
    items = items[[hashlib.sha256(name.encode()).digest()[1] % 2 == 1 for name in items.found_in]]
    for height in map(int, sys.argv[1:] or (270, 540, 720)):
        for kind, paths in items.groupby("kind")["path"]:
            found = [
                box for path in paths[:: 1 + len(paths) // 400] for box in covers(path, height)
            ]
            box, picture = pd.DataFrame(found).to_numpy().T
            print(
                f"{kind}s {height} high: {np.mean(box >= LEAST_COVER):.1%} of {len(box)} boxes are "
                f"{LEAST_COVER:.0%} covered, and {picture.mean():.0%} of their picture is."
            )


if __name__ == "__main__":
    main()
