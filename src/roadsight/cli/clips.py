"""`roadsight clips`."""

from pathlib import Path
from typing import Annotated

import typer

import roadsight
from roadsight.cli.options import DeviceOption, GpsOffsetOption, GpsOption, OutFolder, Seed
from roadsight.cli.output import wrote
from roadsight.core import defaults


def clips(
    videos: Annotated[list[Path], typer.Argument(metavar="VIDEO", help="Files or folders.")],
    out: OutFolder,
    gps: GpsOption = None,
    gps_offset_s: GpsOffsetOption = None,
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
        defaults.Strategy,
        typer.Option(help="Groups from one place, even over densities, or the two in turn."),
    ] = defaults.STRATEGY,
    min_speed_mph: Annotated[
        float, typer.Option("--min-speed", min=0, metavar="MPH", help="Drop slower stretches.")
    ] = defaults.MIN_SPEED_MPH,
    detector: Annotated[
        str,
        typer.Option(metavar="NAME", help="scene, or a detector such as facebook/detr-resnet-50."),
    ] = defaults.COUNTER,
    seed: Seed = defaults.SEED,
    device: DeviceOption = defaults.DEVICE,
) -> None:
    """Choose two-second clips from drives, ready for a study.

    Example: roadsight clips drives/ -o clips --count 300
    """
    chosen = roadsight.clips(**locals())
    typer.echo(
        f"Clips: {len(chosen)}. Drives: {chosen['drive'].nunique()}. Location groups: "
        f"{chosen['location_group'].nunique()}."
    )
    wrote("clips.csv", "report.html", inside=out)
