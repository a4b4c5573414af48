"""How well occlusion maps read on the most demanding clips, and how near the fast one is.

python benchmarks/fast_maps.py [--count 20] [--exact 3] [--device cuda]
"""

import argparse

import numpy as np
import pandas as pd
from measure import DATA
from scipy.stats import spearmanr

import roadsight
from roadsight.core.model import GREY
from roadsight.occlusion.cuboids import cell_centres, interpolate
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
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--exact", type=int, default=3, help="how many also get an exact map")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    model, random = roadsight.LoadModel.load(device=arguments.device), np.random.default_rng(0)
    demand = pd.read_csv(DATA / "demand/labels.csv").groupby("item")["demand"].mean()
    clips = pd.read_csv(DATA / "demand/items.csv", index_col="item").query("kind == 'clip'")
    highest = clips.assign(demand=demand).nlargest(2 * arguments.count, "demand")["path"][::2]
    rows = []
    for path in highest:
        video = Video(DATA / "demand" / path)
        fast = roadsight.explain(video, at_s=0, model=model)
        heat = fast.resampled(SHAPE)
        wins = top_tenth_beats_chance(model, video.window(model.spec, 0), fast, random)
        rows.append((-heat.clip(max=0).mean(), heat.clip(0).mean(), wins))
        if len(rows) <= arguments.exact:
            exact = roadsight.explain(video, at_s=0, model=model, exact=True).resampled(SHAPE)
            blue = -exact.clip(max=0).sum() / exact.clip(0).sum()
            agreement = spearmanr(heat.ravel(), exact.ravel())[0]
            print(f"{path}: exact blue is {blue:.2f} of orange; Spearman with fast {agreement:.2f}")
    blue, orange, wins = np.array(rows).T
    print(
        f"blue is {blue.sum() / orange.sum():.2f} of orange; median {np.median(blue / orange):.2f}"
    )
    print(f"the top tenth beats a random region in {wins.sum():.0f} of {len(wins)} clips")


if __name__ == "__main__":
    main()
