"""How often bfloat16 changes a density level of `clips`, on the real two-second clips.

python benchmarks/densities.py
"""

import os
import tempfile

import numpy as np
from measure import DATA, seconds

from roadsight.curation.density import estimate_densities
from roadsight.features.detector import Detector
from roadsight.recordings.video import Video


def levels(videos: list[Video], time_s: float, *, quick: bool) -> np.ndarray:
    detector, found = Detector(device="cpu", quick=quick), []
    with tempfile.TemporaryDirectory() as os.environ["ROADSIGHT_CACHE"]:
        estimate_densities(videos[0], [0], detector)
        spent = seconds(
            lambda: found.extend(estimate_densities(v, [time_s], detector) for v in videos)
        )
    print(f"quick={quick}, at {time_s} s: {spent / len(videos):.2f} s a frame")
    return np.concatenate(found)


def main() -> None:
    videos = [Video(path) for path in sorted((DATA / "load/clips").iterdir())[::2]]
    exact = levels(videos, 1.0, quick=False)
    others = {
        "bfloat16": levels(videos, 1.0, quick=True),
        "float32, 0.1 s later": levels(videos, 1.1, quick=False),
    }
    for name, other in others.items():
        moved = abs(other - exact)
        share, most = (moved > 0).mean(), np.nanmax(moved)
        print(f"{name}: {share:.1%} of {moved.size} levels differ, by {most:g} at most")


if __name__ == "__main__":
    main()
