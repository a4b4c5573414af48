"""How well the fast occlusion map stands in for the exact one, on real clips.

python benchmarks/fast_maps.py [CLIPS_DIR] [--count 20] [--device cuda]
"""

import argparse
from pathlib import Path

import numpy as np
from measure import DATA
from scipy.stats import spearmanr

import roadsight
from roadsight.core.model import GREY
from roadsight.occlusion.cuboids import cell_centres, interpolate
from roadsight.recordings.find import find_media
from roadsight.recordings.video import Video

SHAPE = (30, 45, 80)


def top_tenth_beats_chance(model, window, fast, random) -> bool:
    """Hide the top tenth of what the model reads, and the same shape moved at random."""
    spec = model.spec
    times = np.array(spec.times_s) / spec.duration_s
    heat = interpolate(fast.effects, fast.grid, times, *map(cell_centres, spec.size))
    top = heat > np.quantile(heat, 0.9)
    moved = np.roll(top, [random.integers(side) for side in top.shape], axis=(0, 1, 2))
    hidden = np.stack([np.where(mask[:, None, ..., None], GREY, window) for mask in (top, moved)])
    with_top, with_random = model.predict(hidden.astype(np.uint8))["load"]
    return with_top < with_random


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clips", type=Path, nargs="?", default=DATA / "load/clips")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    model, random = roadsight.LoadModel.load(device=arguments.device), np.random.default_rng(0)
    paths, rows = find_media(arguments.clips), []
    for path in paths[:: len(paths) // arguments.count][: arguments.count]:
        video = Video(path)
        fast, exact = (
            roadsight.explain(video, at_s=0, model=model, exact=e) for e in (False, True)
        )
        maps = np.stack([result.resampled(SHAPE).ravel() for result in (fast, exact)])
        # Both are zero where the model reads nothing, which flatters their agreement.
        read = maps[1] != 0
        wins = top_tenth_beats_chance(model, video.window(model.spec, 0), fast, random)
        rows.append((spearmanr(*maps)[0], spearmanr(*maps[:, read])[0], wins))
        print(path.stem, np.round(rows[-1], 2), flush=True)
    overall, where_read, wins = np.array(rows).T
    print(f"median Spearman {np.median(overall):.2f}; {np.median(where_read):.2f} where not zero")
    print(f"the top tenth beats a random region in {wins.sum():.0f} of {len(wins)} clips")


if __name__ == "__main__":
    main()
