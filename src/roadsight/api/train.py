"""Train a load model from rated clips."""

from pathlib import Path

from roadsight.core import defaults
from roadsight.core.arguments import public
from roadsight.core.errors import InputError
from roadsight.core.storage import PathLike, write_bytes
from roadsight.features.base import Extractor
from roadsight.features.registry import choose_extractor
from roadsight.load.adaptation import Adapter
from roadsight.load.clipset import match_clips
from roadsight.load.model import LoadModel
from roadsight.load.regressors import Regressor
from roadsight.load.training import fit_load_model
from roadsight.outputs.checks import check_model_output
from roadsight.ratings.labels import read_labels
from roadsight.reports.page import figure_png
from roadsight.reports.weight_maps import weight_maps
from roadsight.study.database import is_study
from roadsight.study.folder import training_data
from roadsight.tables.reader import TableSource


@public
def train(
    clips: PathLike,
    labels: TableSource | None = None,
    *,
    from_model: PathLike | LoadModel | None = None,
    features: str | Extractor = defaults.FEATURES,
    weights: PathLike | None = None,
    regressor: defaults.RegressorName = defaults.REGRESSOR,
    penalty: float | str | None = None,
    trials: int = defaults.TRIALS,
    out: PathLike | None = None,
    seed: int = defaults.SEED,
    device: str = defaults.DEVICE,
) -> LoadModel:
    """Fit a load model. An item is a file's name without its ending.

    Args:
        clips: a study, or a folder of videos and photos.
        labels: judgements, or ratings as `item,mu`. A study needs none.
        from_model: a load model, its file or `starter`, to adapt in place of starting afresh.
        features: `scene`, `detections`, `c3d`, a timm network's name, or an `Extractor`.
        weights: a checkpoint for C3D or a timm network.
        regressor: `ridge` or `svr`.
        penalty: ridge's, or `auto`.
        trials: how many tune the SVR.
        out: the model's file. Ridge on `detections` also gets its weight maps beside it.
        seed: for every random choice.
        device: `auto`, `cpu`, `cuda` or `mps`.
    """
    fitter = Regressor(regressor, penalty, trials, seed)
    check_model_output(out, labels, weights)
    clips, labels = clips_and_labels(clips, labels)
    ratings, review = read_labels(labels)
    rated = match_clips(clips, ratings)
    if from_model is None:
        extractor = choose_extractor(features, weights=weights, device=device)
        model = fit_load_model(rated, extractor, fitter)
    elif (features, weights, fitter) != (defaults.FEATURES, None, Regressor(seed=seed)):
        raise InputError("--from keeps that model's features and regressor, so name no others.")
    else:
        first = LoadModel.load(from_model, device=device)
        adapter = Adapter(first, review.kept if review else None, seed)
        model = fit_load_model(rated, first.extractor, adapter)
    if out is not None:
        model.save(out)
        if maps := weight_maps(model):
            write_bytes(Path(out).with_suffix(".weights.png"), figure_png(maps))
    return model


def clips_and_labels(clips: PathLike, labels: TableSource | None) -> tuple[PathLike, TableSource]:
    """A study holds both."""
    if labels is not None:
        return clips, labels
    if not is_study(Path(clips)):
        raise InputError(f"{clips}: this is not a study, so a table of labels is needed too.")
    return training_data(clips)
