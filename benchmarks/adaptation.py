"""What `train --from` gains on a new camera from 300 noisy judgements, and loses elsewhere.

The first model is fitted without that camera and without the reserved sources, which are
"elsewhere". Half of the camera's drives are judged, and the other half tested.

    python benchmarks/adaptation.py
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from measure import DATA

from roadsight.features.cache import clip_features
from roadsight.features.scene.extractor import Scene
from roadsight.load.adaptation import Adapter
from roadsight.load.clipset import match_clips
from roadsight.load.metrics import agreement
from roadsight.load.model import LoadModel
from roadsight.load.regressors import Regressor
from roadsight.ratings.labels import read_labels

sys.path.append(str(Path(__file__).parents[1] / "tools"))
from demand import read_demand

JUDGEMENTS, FLIPPED, REPEATS = 300, 0.2, 10


def judge(items: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    pairs = np.array([random.choice(len(items), 2, replace=False) for _ in range(JUDGEMENTS)])
    first, second = items["mu"].to_numpy()[pairs].T
    is_swapped = (first < second) ^ (random.random(JUDGEMENTS) < FLIPPED)
    pairs[is_swapped] = pairs[is_swapped, ::-1]
    return pd.DataFrame(items["item"].to_numpy()[pairs], columns=["winner", "loser"])


def trials(first: LoadModel, camera: pd.DataFrame, elsewhere: pd.DataFrame) -> pd.Series:
    scene, rows = first.extractor, []
    own, other = (clip_features(scene, list(part["path"])) for part in (camera, elsewhere))
    for seed in range(REPEATS):
        random = np.random.default_rng(seed)
        drives = random.permutation(camera["group"].unique().tolist())
        tested = camera["group"].isin(drives[::2]).to_numpy()
        ratings, review = read_labels(judge(camera[~tested][:100], random))
        used = camera["item"].isin(ratings["item"]).to_numpy()
        clips = camera[used].drop(columns="mu").merge(ratings, on="item")
        heads = {
            "first": first.head,
            "scratch": Regressor().fit(own[used], clips, scene),
            "adapted": Adapter(first, review.kept, seed).fit(own[used], clips, scene),
        }
        tests = {"": (camera[tested], own[tested]), " elsewhere": (elsewhere, other)}
        rows.append(
            {
                name + where: agreement(items["mu"].to_numpy(), head.predict(features))[3]
                for where, (items, features) in tests.items()
                for name, head in heads.items()
            }
        )
    return 100 * pd.DataFrame(rows).mean()


def main() -> None:
    items, scene = read_demand(DATA / "demand"), Scene(device="cpu")
    items = items.assign(mu=items["demand"], group=items["drive"])
    clips = items[items["is_clip"] & ~items["reserved"]]
    cameras = {
        name: clips[clips.found_in == name] for name in clips.found_in.value_counts().index[:4]
    }
    streets = DATA / "streets"
    people = match_clips(streets / "images", read_labels(streets / "ratings.csv").ratings)
    cameras["street photos, rated by people"], results = people[::3], {}
    for name, camera in cameras.items():
        known = items[~items["reserved"] & (items["found_in"] != name)]
        head = Regressor().fit(clip_features(scene, list(known["path"])), known, scene)
        first = LoadModel(scene, head, None, None, {"rating_sd": known["mu"].std()})
        results[name] = trials(first, camera, items[items["reserved"]])
    print(pd.DataFrame(results).T.round(1).to_string())


if __name__ == "__main__":
    main()
