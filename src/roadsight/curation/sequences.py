"""Cutting a drive into sequences: stretches of motion in which no feature of the scene changes."""

import numpy as np
import pandas as pd

from roadsight.curation.density import Counter, Tally
from roadsight.curation.driving import describe_driving
from roadsight.curation.labels import DENSITIES, FEATURES
from roadsight.gps.track import Track
from roadsight.recordings.base import Recording

CLIP_S = 2.0
_ROUNDING_S = 1e-6


def find_sequences(
    video: Recording,
    track: Track | None,
    labels: pd.DataFrame | None,
    counter: Counter,
    *,
    min_speed_mph: float,
) -> pd.DataFrame:
    """Return `start_s`, `end_s` and the six features of each sequence that can hold a clip.

    Labels come first. A missing manoeuvre or density is estimated; the rest then stay empty.
    """
    need_turns = labels is None or "manoeuvre" not in labels
    spans = describe_driving(video, track, min_speed_mph=min_speed_mph, need_turns=need_turns)
    spans = _overlay(spans, pd.DataFrame(video.stretches, columns=["start_s", "end_s"]))
    if labels is not None:
        spans = _overlay(spans, labels)
    spans = _divided(_long_runs(spans))
    middles = ((spans["start_s"] + spans["end_s"]) / 2).to_numpy()
    tally = Tally(video, counter)
    # People who cross in front of a waiting car move the picture, as driving does.
    unsure = np.isnan(track.at(middles).speed_mps) if track else np.ones(len(spans), bool)
    if min_speed_mph and unsure.any():
        unsure[unsure] = tally.looks_standing(middles[unsure].tolist())
        spans, middles = spans[~unsure].reset_index(drop=True), middles[~unsure]
    if unlabelled := [density for density in DENSITIES if density not in spans]:
        estimated = tally.densities(middles.tolist())
        spans = spans.join(pd.DataFrame(estimated, columns=DENSITIES)[unlabelled])
    spans = _long_runs(spans.dropna(subset=unlabelled))
    spans = spans.assign(**{feature: "" for feature in FEATURES if feature not in spans})
    return spans[["start_s", "end_s", *FEATURES]].astype(dict.fromkeys(DENSITIES, int))


def _overlay(below: pd.DataFrame, above: pd.DataFrame) -> pd.DataFrame:
    """The time that two sets of ordered spans share, with the columns of both."""
    edges = np.unique([*below["start_s"], *below["end_s"], *above["start_s"], *above["end_s"]])
    middles = (edges[:-1] + edges[1:]) / 2
    shared = np.ones(len(middles), bool)
    rows = []
    for spans in (below, above):
        rows.append(np.searchsorted(spans["start_s"], middles) - 1)
        shared &= middles < np.r_[spans["end_s"], -np.inf][rows[-1]]
    columns = {
        name: spans[name].to_numpy()[row[shared]]
        for spans, row in zip((below, above), rows, strict=True)
        for name in spans
    }
    return pd.DataFrame(columns | {"start_s": edges[:-1][shared], "end_s": edges[1:][shared]})


def _long_runs(spans: pd.DataFrame) -> pd.DataFrame:
    """Join touching spans that are alike, and drop what is then shorter than a clip."""
    features = spans.drop(columns=["start_s", "end_s"])
    touching = spans["start_s"] - spans["end_s"].shift() < _ROUNDING_S
    begins = ~touching | (features != features.shift()).any(axis=1)
    runs = spans[begins].assign(end_s=spans["end_s"][np.roll(begins, -1)].to_numpy())
    return runs[runs["end_s"] - runs["start_s"] > CLIP_S - _ROUNDING_S].reset_index(drop=True)


def _divided(spans: pd.DataFrame) -> pd.DataFrame:
    """Divide each span into equal pieces that are at least a clip long."""
    lengths = spans["end_s"] - spans["start_s"]
    counts = ((lengths + _ROUNDING_S) // CLIP_S).astype(int)
    pieces = spans.loc[spans.index.repeat(counts)]
    step = (lengths / counts).loc[pieces.index].to_numpy()
    starts = pieces["start_s"].to_numpy() + step * pieces.groupby(level=0).cumcount().to_numpy()
    return pieces.assign(start_s=starts, end_s=starts + step).reset_index(drop=True)
