"""`roadsight.evaluate` and `roadsight.compare`."""

from collections.abc import Sequence

from roadsight.api.train import clips_and_labels
from roadsight.core import defaults
from roadsight.core.arguments import as_list, public
from roadsight.core.errors import InputError, warn
from roadsight.core.storage import PathLike, json_bytes
from roadsight.features.base import Extractor
from roadsight.features.registry import choose_extractors
from roadsight.load.clipset import match_clips
from roadsight.load.comparison import Comparison, compare_recipes
from roadsight.load.copies import with_copies
from roadsight.load.evaluation import Evaluation, evaluate_model, worst_misses
from roadsight.load.model import LoadModel
from roadsight.load.regressors import Regressor
from roadsight.load.splits import split_clips
from roadsight.outputs.checks import check_output_folder
from roadsight.outputs.record import publish
from roadsight.ratings.labels import read_labels
from roadsight.tables.reader import TableSource
from roadsight.tables.writer import table_bytes

METRICS_VERSION = 1


@public
def evaluate(
    model: PathLike | LoadModel,
    clips: PathLike,
    labels: TableSource | None = None,
    *,
    out: PathLike | None = None,
    scale: defaults.Scale = defaults.SCALE,
    allow_training_clips: bool = False,
    blur: bool = True,
    seed: int = defaults.SEED,
    device: str = defaults.DEVICE,
) -> Evaluation:
    """Test a load model on rated clips that it has not seen.

    Args:
        model: a load model, its file, or `starter`.
        clips: a study, or a folder of videos and photos.
        labels: judgements, or ratings as `item,mu`. A study needs none.
        out: a folder for metrics.json, predictions.csv and report.html.
        scale: whether the labels are on the `same` scale as the training ratings, as R² needs, or
            on their `own`.
        allow_training_clips: keep clips that the model was fitted on.
        blur: whether faces and number plates in the report are made unreadable.
        seed: for every random choice.
        device: `auto`, `cpu`, `cuda` or `mps`.
    """
    check_output_folder(out, ["predictions.csv"], labels)
    opened = LoadModel.load(model, device=device)
    clips, labels = clips_and_labels(clips, labels)
    read = read_labels(labels)
    result = evaluate_model(
        opened,
        match_clips(clips, read.ratings),
        read,
        scale=scale,
        allow_training_clips=allow_training_clips,
        seed=seed,
    )
    for caveat in result.metrics["caveats"]:
        warn(caveat)
    if out is not None:
        from roadsight.reports.evaluation import evaluation_report

        results = {
            "report.html": evaluation_report(result, opened, worst_misses(result, blur=blur)),
            "predictions.csv": table_bytes(result.predictions.drop(columns="path")),
            "metrics.json": json_bytes({"version": METRICS_VERSION, **result.metrics}),
        }
        publish(out, "evaluate", results)
    return result


@public
def compare(
    clips: PathLike,
    labels: TableSource | None = None,
    *,
    features: str | Extractor | Sequence[str | Extractor] = defaults.FEATURES,
    regressors: str | Sequence[str] = defaults.REGRESSOR,
    weights: PathLike | None = None,
    split: defaults.SplitName = defaults.SPLIT,
    folds: int = defaults.FOLDS,
    penalty: float | str | None = None,
    trials: int = defaults.TRIALS,
    out: PathLike | None = None,
    seed: int = defaults.SEED,
    device: str = defaults.DEVICE,
) -> Comparison:
    """Cross-validate each of `features` with each of `regressors`, all on the same folds.

    Args:
        clips: a study, or a folder of videos and photos.
        labels: judgements, or ratings as `item,mu`. A study needs none.
        features: `scene`, `detections`, `c3d`, a timm network's name, or an `Extractor`.
        weights: a checkpoint for C3D or a timm network.
        regressors: `ridge`, `svr` or both.
        split, folds: what stays together, and in how many folds.
        penalty: ridge's, or `auto`.
        trials: how many tune the SVR.
        out: a folder for comparison.csv, predictions.csv and report.html.
        seed: for every random choice.
        device: `auto`, `cpu`, `cuda` or `mps`.
    """
    check_output_folder(out, ["predictions.csv", "comparison.csv"], labels)
    names = dict.fromkeys(as_list(regressors))
    fitters = [Regressor(name, penalty, trials, seed) for name in names]
    wanted = as_list(features)
    if not fitters or not wanted:
        raise InputError("name at least one set of features and one regressor.")
    clips, labels = clips_and_labels(clips, labels)
    rated = with_copies(match_clips(clips, read_labels(labels).ratings))
    divided = split_clips(rated, split, folds=folds, seed=seed)
    extractors = choose_extractors(wanted, weights=weights, device=device)
    result = compare_recipes(rated, extractors, fitters, divided, seed)
    if divided.caveat:
        warn(divided.caveat)
    if out is not None:
        from roadsight.reports.evaluation import comparison_report

        results = {
            "report.html": comparison_report(result),
            "predictions.csv": table_bytes(result.predictions),
            "comparison.csv": table_bytes(result.results.assign(split=divided.description)),
        }
        publish(out, "compare", results)
    return result
