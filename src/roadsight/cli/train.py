"""`roadsight train`"""

from typing import Annotated, Literal

import typer

import roadsight
from roadsight.cli.features import (
    ClipsArgument,
    FeaturesOption,
    LabelsArgument,
    PenaltyOption,
    TrialsOption,
    WeightsOption,
)
from roadsight.cli.options import DeviceOption, OutFile, Seed


def register(app: typer.Typer) -> None:
    @app.command()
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
        card = roadsight.train(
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
        ).card
        typer.echo(f"Fitted {card['clips']} clips and wrote {out}.")
        if held_out := card["out_of_fold"]:
            typer.echo(
                f"Held out {held_out['split']}: R2 {held_out['r2']:.2f}, pair accuracy "
                f"{held_out['pair_accuracy']:.0%}. {held_out['caveat'] or ''}".rstrip()
            )
