"""How well the density levels of `clips` agree between the scene head and DETR.

The items are those of demand/ that the head never saw. Its thresholds are fitted on half of the
sources, and agreement is measured on the other half.

    python benchmarks/densities.py
"""

import hashlib

import numpy as np
import pandas as pd
from measure import DATA, seconds

from roadsight.curation.density import LEVELS, SCENE_LEVELS, choose_counter, count_road_users
from roadsight.features.hub import DETR
from roadsight.features.windows import window_frames
from roadsight.recordings.video import Video


def main() -> None:
    items = pd.read_csv(DATA / "demand/items.csv")
    items = items[~items["path"].str.startswith("../load")]
    videos = [Video(DATA / "demand" / path) for path in items["path"]]
    counts = []
    for name in ("scene", DETR):
        counter = choose_counter(name, "cpu")
        counts.append(np.vstack([count_road_users(video, [1.0], counter) for video in videos]))
        windows = [next(window_frames(video, counter.spec, [0])) for video in videos[:10]]
        counter.measure(windows[-1])
        spent = seconds(lambda: list(map(counter.measure, windows)))  # noqa: B023
        print(f"{name}: {spent / 10:.2f} s a window")
    fitted = np.array([hashlib.md5(name.encode()).digest()[0] % 2 == 0 for name in items.found_in])
    print(f"{(~fitted).sum()} items of {items.found_in[~fitted].nunique()} sources are tested")
    for at, name in enumerate(("pedestrians", "vehicles")):
        ours, theirs = counts[0][:, at], np.digitize(counts[1][:, at], LEVELS[at])
        # Each level gets the share of items that DETR gives it.
        best = [np.quantile(ours[fitted], np.mean(theirs[fitted] < level)) for level in (1, 2, 3)]
        apart = abs(np.digitize(ours, SCENE_LEVELS[at]) - theirs)[~fitted]
        usual = np.mean(theirs[~fitted] == np.bincount(theirs[fitted]).argmax())
        print(
            f"{name}: fitted thresholds {np.round(best, 2)}; as shipped, {np.mean(apart == 0):.0%} "
            f"equal and {np.mean(apart <= 1):.1%} within one. The commonest level gets {usual:.0%}."
        )


if __name__ == "__main__":
    main()
