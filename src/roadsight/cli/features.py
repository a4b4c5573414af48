"""`roadsight features`, and the options that choose a recipe."""

from pathlib import Path
from typing import Annotated

import typer

import roadsight
from roadsight.cli.options import DeviceOption, OutFile

FEATURES_HELP = (
    "scene, detections, c3d, or a timm network such as resnet18.a1_in1k. "
    "Settings follow a colon: detections:frames=4."
)
FeaturesOption = Annotated[str, typer.Option("--features", metavar="NAME", help=FEATURES_HELP)]
WeightsOption = Annotated[
    Path | None,
    typer.Option("--weights", metavar="FILE", help="A checkpoint for c3d or a timm network."),
]
PenaltyOption = Annotated[
    str | None,
    typer.Option(
        "--penalty",
        metavar="NUMBER",
        help="Ridge's penalty, or auto. By default 0.1 for detections, and otherwise auto.",
    ),
]
TrialsOption = Annotated[int, typer.Option("--trials", min=1, help="Trials that tune the SVR.")]
ClipsArgument = Annotated[
    Path, typer.Argument(metavar="CLIPS_DIR", help="Videos or stills, or a study.")
]
LabelsArgument = Annotated[
    Path | None,
    typer.Argument(metavar="LABELS", help="Judgements, or ratings as item,mu. A study needs none."),
]


def register(app: typer.Typer) -> None:
    @app.command()
    def features(
        clips: Annotated[list[Path], typer.Argument(metavar="CLIPS...", help="Files or folders.")],
        out: OutFile,
        features: FeaturesOption = "scene",
        weights: WeightsOption = None,
        device: DeviceOption = "auto",
    ) -> None:
        """Export a row of features for each clip, as CSV or Parquet.

        Example: roadsight features clips/ --features detections -o features.csv
        """
        table = roadsight.extract_features(
            clips, features=features, weights=weights, out=out, device=device
        )
        typer.echo(f"Wrote {len(table)} rows of {table.shape[1] - 1} features to {out}.")
