"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated

import typer

from roadsight.devices import Device

OutFolder = Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="Folder for results.")]
OutFile = Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="File to write.")]
Seed = Annotated[int, typer.Option(min=0, help="Seed for every random choice.")]
DeviceOption = Annotated[Device, typer.Option("--device", help="Where networks run.")]
ModelOption = Annotated[
    str, typer.Option("--model", metavar="MODEL", help="A model file, or starter.")
]
GpsOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--gps",
        metavar="PATH",
        help="A GPX, NMEA or CSV log, or a folder of them; repeat for more. By default a log "
        "named like the video, or GoPro's embedded track.",
    ),
]
GpsOffsetOption = Annotated[
    float | None,
    typer.Option(
        "--gps-offset", metavar="SECONDS", help="How far the log's clock is ahead of the video's."
    ),
]
