"""`roadsight clips`."""

from pathlib import Path
from typing import Annotated

import typer

import roadsight
from roadsight.cli.options import (
    BlurOption,
    DeviceOption,
    FrameRateOption,
    GpsOffsetOption,
    GpsOption,
    OutFolder,
    Seed,
)
from roadsight.cli.output import wrote
from roadsight.core import defaults


def clips(
    videos: Annotated[list[Path], typer.Argument(metavar="VIDEO", help="Files or folders.")],
    out: OutFolder,
    frame_rate: FrameRateOption = None,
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
    scores: Annotated[
        Path | None,
        typer.Option(metavar="RESULTS", help="A folder that score wrote, to choose by load."),
    ] = None,
    count: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="Clips to choose. By default all groups, 500 evenly, or 40 by load.",
        ),
    ] = None,
    per_drive: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="With --scores, the most from one drive.")
    ] = None,
    strategy: Annotated[
        defaults.Strategy,
        typer.Option(
            help="Groups from one place, even over densities, or the two in turn. With "
            "--scores: the highest and lowest loads, or a spread of them."
        ),
    ] = defaults.STRATEGY,
    min_speed_mph: Annotated[
        float, typer.Option("--min-speed", min=0, metavar="MPH", help="Drop slower stretches.")
    ] = defaults.MIN_SPEED_MPH,
    detector: Annotated[
        str,
        typer.Option(metavar="NAME", help="scene, or a detector such as facebook/detr-resnet-50."),
    ] = defaults.COUNTER,
    blur: BlurOption = False,
    seed: Seed = defaults.SEED,
    device: DeviceOption = defaults.DEVICE,
) -> None:
    """Choose two-second clips from drives, ready for a study.

    Example: roadsight clips drives/ -o clips --count 300
    """
    chosen = roadsight.clips(**locals())
    if scores is None:
        detail = f"Location groups: {chosen['location_group'].nunique()}"
    else:
        detail = f"Loads: {chosen['load'].min():.1f} to {chosen['load'].max():.1f}"
    typer.echo(f"Clips: {len(chosen)}. Drives: {chosen['drive'].nunique()}. {detail}.")
    wrote("clips.csv", scores is None and "report.html", inside=out)
