"""`roadsight train`"""

from typing import Annotated, Literal

import typer

import roadsight
from roadsight.cli.options import (
    ClipsArgument,
    DeviceOption,
    FeaturesOption,
    LabelsArgument,
    OutFile,
    PenaltyOption,
    Seed,
    TrialsOption,
    WeightsOption,
)
from roadsight.cli.output import wrote


def train(
    clips: ClipsArgument,
    out: OutFile,
    labels: LabelsArgument = None,
    features: FeaturesOption = "scene",
    weights: WeightsOption = None,
    regressor: Annotated[
        Literal["ridge", "svr"], typer.Option(help="Linear, or the paper's tuned RBF SVR.")
    ] = "ridge",
    penalty: PenaltyOption = None,
    trials: TrialsOption = 500,
    seed: Seed = 0,
    device: DeviceOption = "auto",
) -> None:
    """Learn to predict load from rated clips.

    Example: roadsight train clips/ judgements.csv -o city.model
    """
    model = roadsight.train(
        clips,
        labels,
        features=features,
        weights=weights,
        regressor=regressor,
        penalty=penalty,
        trials=trials,
        out=out,
        seed=seed,
        device=device,
    )
    typer.echo(model)
    wrote(out)
