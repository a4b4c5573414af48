"""How well the density levels of `clips` agree between the scene head and DETR.

The items are those of demand/ that the head never saw. Its thresholds are fitted on some sources,
and agreement is measured on the reserved ones.

    python benchmarks/densities.py
"""

import sys
from pathlib import Path

import numpy as np
from measure import DATA, seconds

from roadsight.curation.density import LEVELS, SCENE_LEVELS, choose_counter
from roadsight.features.cache import clip_features
from roadsight.features.detector import THRESHOLD
from roadsight.features.hub import DETR
from roadsight.features.scene.extractor import Scene
from roadsight.features.windows import window_frames
from roadsight.recordings.video import Video

sys.path.append(str(Path(__file__).parents[1] / "tools"))
from demand import read_demand
from teacher import middle_boxes

COCO_LABELS = {"people": [1], "vehicles": [3, 6, 8]}


def main() -> None:
    items = read_demand(DATA / "demand")
    items = items[["load" not in path.parts for path in items["path"]]]
    paths, tested = list(items["path"]), items["reserved"].to_numpy()
    features = clip_features(Scene(device="cpu"), paths)
    found = np.stack(list(map(middle_boxes, paths)))[..., 4:] > THRESHOLD
    print(f"{tested.sum()} items of {items.found_in[tested].nunique()} sources are tested")
    for at, (name, labels) in enumerate(COCO_LABELS.items()):
        ours = np.expm1(features[:, Scene.names_of_features().index(f"nearness_{name}_in_view")])
        theirs = np.digitize(found[..., labels].sum(axis=(1, 2)), LEVELS[at])
        # Each level gets the share of items that DETR gives it.
        best = [np.quantile(ours[~tested], np.mean(theirs[~tested] < level)) for level in (1, 2, 3)]
        apart = abs(np.digitize(ours, SCENE_LEVELS[at]) - theirs)[tested]
        usual = np.mean(theirs[tested] == np.bincount(theirs[~tested]).argmax())
        print(
            f"{name}: fitted thresholds {np.round(best, 2)}; as shipped, {np.mean(apart == 0):.0%} "
            f"equal and {np.mean(apart <= 1):.1%} within one. The commonest level gets {usual:.0%}."
        )
    for name in ("scene", DETR):
        counter = choose_counter(name, "cpu")
        clips = items["path"][items["is_clip"]][:11]
        first, *windows = (next(window_frames(Video(clip), counter.spec, [0])) for clip in clips)
        counter.measure(first)
        spent = seconds(lambda: list(map(counter.measure, windows)))  # noqa: B023
        print(f"{name}: {spent / len(windows):.2f} s a window")


if __name__ == "__main__":
    main()
