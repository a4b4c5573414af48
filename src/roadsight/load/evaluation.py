"""Testing a fitted model on rated clips."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np
import pandas as pd

from roadsight.core.arguments import require_choice
from roadsight.core.defaults import Scale
from roadsight.core.errors import InputError, name_some
from roadsight.core.model import Pixels
from roadsight.features.cache import clip_features
from roadsight.load.adaptation import Adapter
from roadsight.load.metrics import MEASURES, bootstrap, with_intervals
from roadsight.load.model import LoadModel
from roadsight.load.provenance import is_training_clip, is_training_drive, is_training_item
from roadsight.privacy.blur import blurred_clip
from roadsight.ratings.labels import Labels
from roadsight.ratings.outcomes import MU
from roadsight.ratings.review import Review
from roadsight.recordings.clip_folders import as_items
from roadsight.recordings.open import open_recording

FEWEST_TEST_CLIPS = 5
MISS_RATE = 10
_MISSES_EACH_WAY = 6
_LONGEST_MISS_S = 10
_PICTURE_SIDE = 480
_OWN_SCALE = (
    "R² does not apply: these clips were rated on their own scale, so a rating here need not "
    "mean what it meant in training. The rank measures are the result."
)


@dataclass(frozen=True, repr=False)
class Evaluation:
    metrics: dict[str, Any]
    """What `metrics.json` holds."""
    predictions: pd.DataFrame
    """`item,mu,predicted,miss,path`. A miss is in ratings, or in percentiles on its own scale."""
    raters: pd.DataFrame | None
    """Each named rater's agreement on the compared judgements, if the labels were judgements."""

    def __repr__(self) -> str:
        lines = [f"Tested {self.metrics['clips']:,} clips."]
        for name in reversed(MEASURES):
            if (value := self.metrics[name]) is None:
                lines.append(self.metrics["r2_note"].replace("²", "2"))
            else:
                low, high = self.metrics[f"{name}_interval"]
                lines.append(f"{name:<14}{value:6.3f}  ({low:.3f} to {high:.3f})")
        return "\n".join(lines)


class Miss(NamedTuple):
    row: dict[str, Any]
    frames: Pixels
    """At `MISS_RATE`, or one for a photo."""


def worst_misses(evaluation: Evaluation, *, blur: bool) -> Iterator[Miss]:
    """The clips predicted furthest too high, and then those furthest too low, one at a time."""
    rows = evaluation.predictions.sort_values("miss")
    for side in (rows[rows["miss"] > 0][::-1], rows[rows["miss"] < 0]):
        for row in side.head(_MISSES_EACH_WAY).to_dict("records"):
            frames = _footage(row["path"])
            yield Miss(row, blurred_clip(frames, MISS_RATE) if blur else frames)


def _footage(path: Path) -> Pixels:
    """A photo, or a clip; of a long one, its middle."""
    clip = open_recording(path)
    shown_s = min(clip.duration_s, _LONGEST_MISS_S)
    count = 1 if clip.is_still else max(2, round(shown_s * MISS_RATE))
    times_s = (clip.duration_s - shown_s) / 2 + np.arange(count) / MISS_RATE
    return clip.read(times_s, clip.size_within(_PICTURE_SIDE)).pixels[:, 0]


def evaluate_model(
    model: LoadModel,
    clips: pd.DataFrame,
    labels: Labels,
    *,
    scale: Scale,
    allow_training_clips: bool,
    seed: int,
) -> Evaluation:
    """`clips` comes from `match_clips`, and `labels` are all of them, with or without a clip."""
    ratings, review = labels
    require_choice("scale", scale, get_args(Scale))
    seen = is_training_clip(model.card, clips)
    rated_together = seen.any() or is_training_item(model.card, ratings["item"]).any()
    # An adapted model keeps the first one's scale, which is not that of its own labels.
    is_adapted = model.card.get("regressor") == Adapter.name
    apart = is_adapted or (not rated_together and _rated_alone(model, labels))
    own_scale = scale == "own" or (scale == "auto" and apart)
    clips, caveats = _unseen(model, clips, seen, allow_training_clips)
    check_testable(clips)
    rated = clips["mu"].to_numpy(float)
    predicted = model.head.predict(clip_features(model.extractor, list(clips["path"])))
    resampled = bootstrap(rated, predicted, clips["group"].to_numpy(str), seed)
    metrics = with_intervals(rated, predicted, resampled)
    predictions = clips[["item", "mu"]].assign(predicted=predicted, miss=predicted - rated)
    predictions["path"] = clips["path"]
    if own_scale:
        metrics |= {"r2": None, "r2_interval": None, "r2_note": _OWN_SCALE}
        ranks = 100 * predictions[["mu", "predicted"]].rank(pct=True)
        predictions["miss"] = ranks["predicted"] - ranks["mu"]
    metrics |= {
        "clips": len(clips),
        "scale": "own" if own_scale else "same",
        "training_clips_found": int(seen.sum()),
        "caveats": caveats,
        "seed": seed,
    }
    raters = None
    if review is not None:
        raters, against_raters = _against_raters(review, predictions)
        metrics |= against_raters
    return Evaluation(metrics, predictions.round(4), raters)


def check_testable(clips: pd.DataFrame) -> None:
    if len(clips) < FEWEST_TEST_CLIPS:
        raise InputError(f"only {len(clips)} clips can be tested; it takes {FEWEST_TEST_CLIPS}.")
    if np.ptp(clips["mu"].to_numpy(float)) < 1e-9:
        raise InputError("every test clip has the same rating, so agreement cannot be measured.")


def _rated_alone(model: LoadModel, labels: Labels) -> bool:
    """Whether labels that name no training clip show signs of a scale of their own."""
    mean, spread = labels.ratings["mu"].agg(["mean", "std"])
    # A whole study's ratings average 25, however demanding its clips are.
    whole_study = labels.review is not None or abs(mean - MU) < 0.005
    in_range = model.rating_quantiles[0] <= mean <= model.rating_quantiles[-1]
    return bool(whole_study or not in_range or not 1 / 4 < spread / model.card["rating_sd"] < 4)


def _unseen(
    model: LoadModel, clips: pd.DataFrame, seen: np.ndarray, allow: bool
) -> tuple[pd.DataFrame, list[str]]:
    caveats = []
    if seen.any():
        which = f"{seen.sum()} of {len(clips)} clips are training clips of this model"
        which += f" ({name_some(clips['item'][seen], 3)})"
        if allow:
            caveats.append(f"{which}. They are included, so the figures show fit, not accuracy.")
        elif (~seen).sum() < FEWEST_TEST_CLIPS:
            raise InputError(
                f"{which}, so they cannot test it. Use `roadsight compare` to cross-validate, or "
                "--allow-training-clips to see the fit."
            )
        else:
            caveats.append(f"{which} and are left out.")
    others = clips[~seen]
    if (named := is_training_item(model.card, others["item"])).any():
        caveats.append(
            f"{named.sum()} clips have the names of training clips "
            f"({name_some(others['item'][named], 3)}). Copies would raise the figures."
        )
    if (related := is_training_drive(model.card, others) & ~named).any():
        caveats.append(
            f"{related.sum()} clips come from drives named like training drives "
            f"({name_some(others['group'][related].unique(), 3)}). New drives may do worse."
        )
    return (clips if allow else others.reset_index(drop=True)), caveats


def _against_raters(
    review: Review, predictions: pd.DataFrame
) -> tuple[pd.DataFrame | None, dict[str, float]]:
    """Put the model and the raters to one test: the judgements that both can be scored on."""
    by_item, kept = predictions.set_index("item"), review.kept
    rated = review.ratings.set_index("item")["mu"]
    items = as_items(rated.index, by_item["path"].to_dict())
    predicted = by_item["predicted"].reindex(items).set_axis(rated.index)

    def lead(values: pd.Series) -> pd.Series:
        return kept["winner"].map(values) - kept["loser"].map(values)

    leads = pd.DataFrame({"model": lead(predicted), "agreement": lead(rated)})
    leads["agreement_left_out"] = review.others_lean
    hits = (np.sign(leads) + 1) / 2
    testable = leads["model"].notna() & ~kept["tie"]
    with_raters = testable & (kept["rater"] != "") & (leads["agreement_left_out"] != 0)
    hits = hits[with_raters if with_raters.any() else testable]
    figures: dict[str, float] = {"judgements": len(hits)}
    if len(hits):
        figures["judgement_accuracy"] = round(float(hits["model"].mean()), 4)
    if not with_raters.any():
        return None, figures
    hits = hits.drop(columns="model")
    figures |= hits.mean().round(4).add_prefix("rater_").to_dict()
    by_rater = hits.groupby(kept["rater"])
    return by_rater.size().to_frame("judgements").join(by_rater.mean()).reset_index(), figures
