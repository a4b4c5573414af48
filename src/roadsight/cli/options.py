"""Options and arguments that mean the same in every command."""

from pathlib import Path
from typing import Annotated

import typer

from roadsight.core.defaults import Device

OutFolder = Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="Folder for results.")]
OutFile = Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="File to write.")]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="Seed for every random choice.")]
DeviceOption = Annotated[Device, typer.Option("--device", help="Where networks run.")]
ModelOption = Annotated[
    str, typer.Option("--model", metavar="MODEL", help="A model file, or starter.")
]
HopOption = Annotated[float, typer.Option("--hop", metavar="SECONDS", help="Between windows.")]
FrameRateOption = Annotated[
    float | None,
    typer.Option(
        "--frame-rate",
        metavar="FPS",
        help="The rate at which frames were taken: for raw video, time-lapses and numbered frames.",
    ),
]
GpsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--gps",
        metavar="PATH",
        help="A GPX, NMEA, FIT, TCX, KML, GeoJSON, SRT or CSV log, or a folder of them; repeat "
        "for more. By default the GPS inside the video, or a log beside it.",
    ),
]
GpsOffsetOption = Annotated[
    float | None,
    typer.Option(
        "--gps-offset", metavar="SECONDS", help="How far the log's clock is ahead of the video's."
    ),
]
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
TrialsOption = Annotated[
    int, typer.Option("--trials", min=1, metavar="N", help="Trials that tune the SVR.")
]
ClipsArgument = Annotated[
    Path, typer.Argument(metavar="CLIPS_DIR", help="Videos or stills, or a study.")
]
LabelsArgument = Annotated[
    Path | None,
    typer.Argument(metavar="LABELS", help="Judgements, or ratings as item,mu. A study needs none."),
]
BlurOption = Annotated[bool, typer.Option(help="Make faces and number plates unreadable.")]
