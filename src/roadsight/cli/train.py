"""`roadsight train`"""

from typing import Annotated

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
from roadsight.core import defaults


def train(
    clips: ClipsArgument,
    out: OutFile,
    labels: LabelsArgument = None,
    from_model: Annotated[
        str | None, typer.Option("--from", help="Adapt this model, or starter, to your labels.")
    ] = None,
    features: FeaturesOption = defaults.FEATURES,
    weights: WeightsOption = None,
    regressor: Annotated[
        defaults.RegressorName, typer.Option(help="Linear, or the paper's tuned RBF SVR.")
    ] = defaults.REGRESSOR,
    penalty: PenaltyOption = None,
    trials: TrialsOption = defaults.TRIALS,
    seed: Seed = defaults.SEED,
    device: DeviceOption = defaults.DEVICE,
) -> None:
    """Learn to predict load from rated clips.

    Example: roadsight train clips/ judgements.csv -o city.model
    """
    model = roadsight.train(**locals())
    typer.echo(model)
    wrote(out)
