"""Fit the starter model and the describer that ship in the package, and print their figures.

python tools/fit_starter.py ../shared/data
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from demand import TAGS, read_demand
from fit_describer import DescriberFit, f1
from other_cameras import altered, features_of, recoded
from scipy.stats import spearmanr
from sklearn.model_selection import GroupKFold

from roadsight.core.model_files import save_model_file
from roadsight.core.parallel import ordered_map
from roadsight.features.cache import clip_features
from roadsight.features.scene.describer import DESCRIBER_KIND, DESCRIBER_PATH
from roadsight.features.scene.extractor import Scene
from roadsight.load.familiarity import fit_familiarity
from roadsight.load.metrics import MEASURES, agreement
from roadsight.load.model import STARTER_PATH
from roadsight.load.ridge import Alike, LinearHead, fit_ridge
from roadsight.load.training import model_from, predict_out_of_fold

MEAN, SD = 25, 25 / 3
FOLDS = 10
LEAST_F1 = 0.5
STEADINESS = (0.8, 2.5)  # against another camera, and against another encoding
NOTES = {
    "name": "starter",
    "labels": "This is the starter model. Its training clips and photos are model-labelled: "
    "an AI model rated them, not people.",
    "footage": "JAAD (Rasouli, Kotseruba and Tsotsos; CC BY 4.0), PIE, BDD100K, IDD and other "
    "public dashcam clips and photos, many for research only; docs/model-card.md lists the "
    "sources and their terms.",
}


class SteadiedRidge:
    """The ridge that `train` fits, held to give an item's copies the same load."""

    name = "ridge"

    def __init__(self, items: pd.DataFrame, scene: Scene) -> None:
        some = items[items["is_clip"] | (items.index % 3 == 0)]
        self.altered, self._recoded = (
            pd.DataFrame(ordered_map(partial(features_of, change, scene), part["path"]), part.index)
            for change, part in ((altered, items), (recoded, some))
        )

    def fit(self, features: np.ndarray, items: pd.DataFrame, scene: Scene) -> LinearHead:
        others = self.altered.loc[items.index].to_numpy(float)
        has_copy = items.index.isin(self._recoded.index)
        alike = Alike(
            np.vstack([features, features[has_copy]]),
            np.vstack([others, self._recoded.loc[items.index[has_copy]]]),
            np.repeat(STEADINESS, [len(items), has_copy.sum()]),
        )
        return fit_ridge(
            (features + others) / 2,
            items["mu"].to_numpy(),
            blocks=scene.blocks,
            gate=scene.gate,
            groups=items["group"].to_numpy(str),
            alike=alike,
        )


def pair_accuracy(items: pd.DataFrame) -> float:
    return agreement(items["demand"].to_numpy(), items["predicted"].to_numpy())[3]


def figures(items: pd.DataFrame, top_fifth: float, risk: pd.Series) -> pd.Series:
    clips = items[items["is_clip"]]
    under_way = clips[clips["standing"] < 0.5]
    pairs = clips.merge(clips, on="drive").query("demand_x >= demand_y + 5")
    rated = under_way[under_way["item"].isin(risk.index)]
    return pd.Series(
        {
            "clips": len(clips),
            "photos": len(items) - len(clips),
            "sources": items["found_in"].nunique(),
            "pairs, clips under way": pair_accuracy(under_way),
            "pairs, within one drive": (pairs["predicted_x"] > pairs["predicted_y"]).mean(),
            "pairs, photos": pair_accuracy(items[~items["is_clip"]]),
            "clips of demand 70 or more": (clips["demand"] >= 70).sum(),
            "of those, in the top fifth": (
                clips.query("demand >= 70").predicted > top_fifth
            ).mean(),
            "Spearman with crowd risk": spearmanr(rated["predicted"], risk[rated["item"]])[0],
            "F1 standing": f1(clips["found_standing"].to_numpy(), clips["standing"]),
            "F1 not moving": f1(~clips["found_moving"].to_numpy(), 1 - clips["moving"]),
            **{f"F1 {tag}": f1(items[f"found_{tag}"].to_numpy(), items[tag]) for tag in TAGS},
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    items, scene = read_demand(data / "demand"), Scene(device="cpu")
    is_clip, paths = items["is_clip"].to_numpy(), list(items["path"])
    demand = items["demand"][is_clip]
    items["mu"] = MEAN + SD * (items["demand"] - demand.mean()) / demand.std(ddof=0)
    items["group"], items["fold"] = items["drive"], 0
    for fold, (_, held) in enumerate(GroupKFold(FOLDS).split(items, groups=items["found_in"])):
        items.loc[held, "fold"] = fold

    own = clip_features(scene, paths)
    ridge = SteadiedRidge(items, scene)
    items["predicted"] = predict_out_of_fold(own, items, scene, items["fold"].to_numpy(), ridge)
    twice = pd.concat([items, items], ignore_index=True)
    folds, describer = (
        twice["fold"].to_numpy(),
        DescriberFit(np.vstack([own, ridge.altered]), twice),
    )
    for name in ("standing", "moving", *TAGS):
        items[f"found_{name}"] = describer.held_out(name, folds)[: len(items)]

    risk = pd.read_csv(data / "load/crowd_risk.csv", index_col="clip")["risk"]
    top_fifth = items["predicted"][is_clip].quantile(0.8)
    parts = {"all": items, "reserved": items[items["reserved"]]}
    table = pd.DataFrame({name: figures(part, top_fifth, risk) for name, part in parts.items()})
    print(table.round(3).to_string())

    tags = [tag for tag in TAGS if table["all"][f"F1 {tag}"] >= LEAST_F1]
    save_model_file(
        DESCRIBER_PATH,
        kind=DESCRIBER_KIND,
        version=1,
        details={"tags": tags},
        arrays=describer.arrays(tags),
    )
    under_way = items[is_clip & (items["standing"] < 0.5)]
    measured = agreement(under_way["mu"].to_numpy(), under_way["predicted"].to_numpy())
    held_out = dict(zip(MEASURES, measured.round(3).tolist(), strict=True))
    held_out |= {"split": "by source", "caveat": None}
    model = model_from(own, items, scene, ridge, held_out)
    del model.card["look_digests"]  # nothing drawn from one clip's pictures may be shipped
    card = {"rating_sd": round(SD, 3), **NOTES}
    replace(
        model,
        card=model.card | card,
        # Whole sources are held out to set the limit, and percentiles are among clips.
        familiarity=fit_familiarity(own[:, : scene.blocks[0].size], items["found_in"].to_numpy()),
        rating_quantiles=np.percentile(items["mu"][is_clip], np.arange(101)),
    ).save(STARTER_PATH)


if __name__ == "__main__":
    main()
