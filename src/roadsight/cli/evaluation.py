"""`roadsight evaluate` and `roadsight compare`."""

from typing import Annotated, Literal

import typer

import roadsight
from roadsight.cli.options import (
    FEATURES_HELP,
    ClipsArgument,
    DeviceOption,
    LabelsArgument,
    OutFolder,
    PenaltyOption,
    Seed,
    TrialsOption,
    WeightsOption,
)
from roadsight.cli.output import wrote


def evaluate(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model file, or starter.")],
    clips: ClipsArgument,
    out: OutFolder,
    labels: LabelsArgument = None,
    scale: Annotated[
        Literal["auto", "same", "own"],
        typer.Option(help="Whether the labels share the training ratings' scale, as R2 needs."),
    ] = "auto",
    allow_training_clips: Annotated[
        bool,
        typer.Option("--allow-training-clips", help="Keep clips that the model was fitted on."),
    ] = False,
    seed: Seed = 0,
    device: DeviceOption = "auto",
) -> None:
    """Test a load model on rated clips that it has not seen.

    Example: roadsight evaluate city.model new_clips/ ratings.csv -o evaluation
    """
    result = roadsight.evaluate(
        model,
        clips,
        labels,
        out=out,
        scale=scale,
        allow_training_clips=allow_training_clips,
        seed=seed,
        device=device,
    )
    typer.echo(result)
    wrote("metrics.json", "report.html", inside=out)


def compare(
    clips: ClipsArgument,
    out: OutFolder,
    labels: LabelsArgument = None,
    features: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help=f"{FEATURES_HELP} Repeat for more. By default scene."),
    ] = None,
    regressor: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="ridge or svr. Repeat for both. By default ridge."),
    ] = None,
    weights: WeightsOption = None,
    split: Annotated[
        Literal["grouped", "drive", "location", "source", "random", "paper"],
        typer.Option(
            help="What stays together: grouped is drives and locations; paper tests a random third."
        ),
    ] = "grouped",
    folds: Annotated[int, typer.Option(min=2, metavar="N", help="Number of folds.")] = 5,
    penalty: PenaltyOption = None,
    trials: TrialsOption = 500,
    seed: Seed = 0,
    device: DeviceOption = "auto",
) -> None:
    """Cross-validate features and regressors on the same folds.

    Example: roadsight compare clips/ ratings.csv --features scene --features detections -o out
    """
    result = roadsight.compare(
        clips,
        labels,
        features=features or "scene",
        regressors=regressor or "ridge",
        weights=weights,
        split=split,
        folds=folds,
        penalty=penalty,
        trials=trials,
        out=out,
        seed=seed,
        device=device,
    )
    typer.echo(result)
    wrote("comparison.csv", "report.html", inside=out)
