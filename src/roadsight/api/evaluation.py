"""`roadsight.evaluate` and `roadsight.compare`."""

from collections.abc import Sequence

from roadsight.api.train import clips_and_labels
from roadsight.arguments import as_list, public
from roadsight.errors import InputError, warn
from roadsight.features.base import Extractor
from roadsight.features.registry import choose_extractors
from roadsight.load.clipset import match_clips
from roadsight.load.comparison import Comparison, compare_recipes
from roadsight.load.evaluation import Evaluation, Scale, evaluate_model
from roadsight.load.model import LoadModel
from roadsight.load.regressors import PAPER_TRIALS, Regressor
from roadsight.load.splits import SplitName, split_clips
from roadsight.load.training import FOLDS
from roadsight.outputs.checks import check_output_folder
from roadsight.outputs.record import publish
from roadsight.ratings.labels import read_labels
from roadsight.storage import PathLike, json_bytes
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
    scale: Scale = "auto",
    allow_training_clips: bool = False,
    seed: int = 0,
    device: str = "auto",
) -> Evaluation:
    """Test a model on a study, or on a folder of clips and their judgements or ratings.

    The model's training clips are left out. `scale` says whether the labels are on the `same`
    scale as its training ratings or on their `own`, where R² does not apply. With `out`, write
    `metrics.json`, `predictions.csv` and `report.html`.
    """
    check_output_folder(out, ["predictions.csv"], labels)
    opened = LoadModel.load(model, device=device)
    clips, labels = clips_and_labels(clips, labels)
    ratings, judgements = read_labels(labels)
    result = evaluate_model(
        opened,
        match_clips(clips, ratings),
        ratings,
        judgements,
        scale=scale,
        allow_training_clips=allow_training_clips,
        seed=seed,
    )
    for caveat in result.metrics["caveats"]:
        warn(caveat)
    if out is not None:
        from roadsight.reports.evaluation import evaluation_report

        results = {
            "report.html": evaluation_report(result, opened),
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
    features: str | Extractor | Sequence[str | Extractor] = "scene",
    regressors: str | Sequence[str] = "ridge",
    weights: PathLike | None = None,
    split: SplitName = "grouped",
    folds: int = FOLDS,
    penalty: float | str | None = None,
    trials: int = PAPER_TRIALS,
    out: PathLike | None = None,
    seed: int = 0,
    device: str = "auto",
) -> Comparison:
    """Cross-validate each of `features` with each of `regressors`, all on the same folds.

    With `out`, write `comparison.csv`, `predictions.csv` and `report.html`.
    """
    check_output_folder(out, ["predictions.csv", "comparison.csv"], labels)
    names = dict.fromkeys(as_list(regressors))
    fitters = [Regressor(name, penalty, trials, seed) for name in names]
    wanted = as_list(features)
    if not fitters or not wanted:
        raise InputError("name at least one set of features and one regressor.")
    clips, labels = clips_and_labels(clips, labels)
    rated = match_clips(clips, read_labels(labels).ratings)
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
