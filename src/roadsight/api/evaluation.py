"""`roadsight.evaluate` and `roadsight.compare`."""

from collections.abc import Sequence
from pathlib import Path

from roadsight.api.train import clips_and_labels
from roadsight.arguments import as_list, expands_home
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
from roadsight.ratings.labels import read_labels
from roadsight.storage import PathLike, check_output_folder, write_json
from roadsight.tables.reader import TableSource
from roadsight.tables.writer import write_table

METRICS_VERSION = 1


@expands_home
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
        from roadsight.reports.evaluation import write_evaluation_report

        write_evaluation_report(Path(out) / "report.html", result, opened)
        write_table(result.predictions.drop(columns="path"), Path(out) / "predictions.csv")
        write_json(Path(out) / "metrics.json", {"version": METRICS_VERSION, **result.metrics})
    return result


@expands_home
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
        from roadsight.reports.evaluation import write_comparison_report

        write_comparison_report(Path(out) / "report.html", result)
        write_table(result.predictions, Path(out) / "predictions.csv")
        write_table(result.results.assign(split=divided.description), Path(out) / "comparison.csv")
    return result
