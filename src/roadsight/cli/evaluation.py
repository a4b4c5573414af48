"""`roadsight evaluate` and `roadsight compare`."""

from typing import Annotated

import typer

import roadsight
from roadsight.cli.options import (
    FEATURES_HELP,
    BlurOption,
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
from roadsight.core import defaults


def evaluate(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model file, or starter.")],
    clips: ClipsArgument,
    out: OutFolder,
    labels: LabelsArgument = None,
    scale: Annotated[
        defaults.Scale,
        typer.Option(help="Whether the labels share the training ratings' scale, as R2 needs."),
    ] = defaults.SCALE,
    allow_training_clips: Annotated[
        bool,
        typer.Option("--allow-training-clips", help="Keep clips that the model was fitted on."),
    ] = False,
    blur: BlurOption = True,
    seed: Seed = defaults.SEED,
    device: DeviceOption = defaults.DEVICE,
) -> None:
    """Test a load model on rated clips that it has not seen.

    Example: roadsight evaluate city.model new_clips/ ratings.csv -o evaluation
    """
    result = roadsight.evaluate(**locals())
    typer.echo(result)
    wrote("metrics.json", "report.html", inside=out)


def compare(
    clips: ClipsArgument,
    out: OutFolder,
    labels: LabelsArgument = None,
    features: Annotated[
        list[str], typer.Option(metavar="NAME", help=f"{FEATURES_HELP} Repeat for more.")
    ] = [defaults.FEATURES],
    regressors: Annotated[
        list[str],
        typer.Option("--regressor", metavar="NAME", help="ridge or svr, or both in turn."),
    ] = [defaults.REGRESSOR],
    weights: WeightsOption = None,
    split: Annotated[
        defaults.SplitName,
        typer.Option(
            help="What stays together: grouped is drives and locations; paper tests a random third."
        ),
    ] = defaults.SPLIT,
    folds: Annotated[
        int, typer.Option(min=2, metavar="N", help="Number of folds.")
    ] = defaults.FOLDS,
    penalty: PenaltyOption = None,
    trials: TrialsOption = defaults.TRIALS,
    seed: Seed = defaults.SEED,
    device: DeviceOption = defaults.DEVICE,
) -> None:
    """Cross-validate features and regressors on the same folds.

    Example: roadsight compare clips/ ratings.csv --features scene --features detections -o out
    """
    result = roadsight.compare(**locals())
    typer.echo(result)
    wrote("comparison.csv", "report.html", inside=out)
