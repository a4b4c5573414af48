"""Train a load model from rated clips."""

import pandas as pd

from roadsight.features.registry import build_extractor
from roadsight.load.clipset import match_clips
from roadsight.load.model import LoadModel
from roadsight.load.training import fit_load_model
from roadsight.ratings.labels import read_labels
from roadsight.storage import PathLike


def train(
    clips: PathLike,
    labels: PathLike | pd.DataFrame,
    *,
    out: PathLike | None = None,
    device: str = "auto",
) -> LoadModel:
    """Fit a model to a folder of clips and their judgements or ratings (`item,mu`).

    An item is a file's name without its ending. The model is saved if `out` is given.
    """
    rated = match_clips(clips, read_labels(labels))
    model = fit_load_model(rated, build_extractor({"name": "scene"}, device=device))
    if out is not None:
        model.save(out)
    return model
