"""`roadsight clips`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import roadsight
from roadsight.cli.options import DeviceOption, GpsOffsetOption, GpsOption, OutFolder, Seed
from roadsight.cli.output import wrote


def clips(
    videos: Annotated[list[Path], typer.Argument(metavar="VIDEO", help="Files or folders.")],
    out: OutFolder,
    gps: GpsOption = None,
    gps_offset: GpsOffsetOption = None,
    labels: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A table of video, start_s, end_s and any of layout, carriageway, lanes, "
            "manoeuvre, pedestrian_density, vehicle_density.",
        ),
    ] = None,
    count: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Clips to choose. By default all groups, or 500 evenly."
        ),
    ] = None,
    strategy: Annotated[
        Literal["auto", "location", "even"],
        typer.Option(help="Groups from one place, even over densities, or the two in turn."),
    ] = "auto",
    min_speed: Annotated[
        float, typer.Option(min=0, metavar="MPH", help="Drop slower stretches.")
    ] = 5.0,
    detector: Annotated[
        str, typer.Option(metavar="NAME", help="Hub name or folder of the object detector.")
    ] = "facebook/detr-resnet-50",
    seed: Seed = 0,
    device: DeviceOption = "auto",
) -> None:
    """Choose two-second clips from drives, ready for a study.

    Example: roadsight clips drives/ -o clips --count 300
    """
    chosen = roadsight.clips(
        videos,
        out=out,
        gps=gps,
        gps_offset_s=gps_offset,
        labels=labels,
        count=count,
        strategy=strategy,
        min_speed_mph=min_speed,
        detector=detector,
        seed=seed,
        device=device,
    )
    typer.echo(
        f"Clips: {len(chosen)}. Drives: {chosen['drive'].nunique()}. Location groups: "
        f"{chosen['location_group'].nunique()}."
    )
    wrote("clips.csv", "report.html", inside=out)
