"""`roadsight score` and `roadsight demo`"""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import roadsight
from roadsight.cli.options import (
    BlurOption,
    DeviceOption,
    FrameRateOption,
    GpsOffsetOption,
    GpsOption,
    HopOption,
    ModelOption,
    OutFolder,
)
from roadsight.cli.output import wrote
from roadsight.core import defaults

if TYPE_CHECKING:
    import pandas as pd


def demo(
    out: OutFolder = Path(defaults.DEMO_FOLDER), device: DeviceOption = defaults.DEVICE
) -> None:
    """Render a short synthetic drive, and score it.

    Example: roadsight demo -o demo/
    """
    _summarise(roadsight.demo(out, device=device), str(out), report=True)


def score(
    videos: Annotated[
        list[str], typer.Argument(metavar="PATH", help="Videos, folders or s3:// URLs.")
    ],
    out: Annotated[
        str, typer.Option("--out", "-o", metavar="DIR", help="Folder or s3:// URL for results.")
    ],
    model: ModelOption = defaults.MODEL,
    hop_s: HopOption = defaults.HOP_S,
    report: Annotated[bool, typer.Option(help="Write report.html.")] = True,
    pictures: Annotated[
        bool, typer.Option(help="Show footage and positions in the report.")
    ] = True,
    blur: BlurOption = True,
    parquet: Annotated[bool, typer.Option("--parquet", help="Write Parquet too.")] = False,
    subtitles: Annotated[
        bool, typer.Option("--subtitles", help="Write WebVTT subtitles for each video.")
    ] = False,
    join: Annotated[
        bool, typer.Option("--join", help="Treat a camera's consecutive files as one drive.")
    ] = False,
    frame_rate: FrameRateOption = None,
    gps: GpsOption = None,
    gps_offset_s: GpsOffsetOption = None,
    engine: Annotated[defaults.EngineName, typer.Option(help="Where to run.")] = defaults.ENGINE,
    address: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="The Ray cluster to join.")
    ] = None,
    device: DeviceOption = defaults.DEVICE,
) -> None:
    """Score how much attention each 2 s of a drive demands.

    Example: roadsight score drive.mp4 -o results/
    """
    scores = roadsight.score(**locals())
    _summarise(scores, out, report=report, model=model, frame_rate=frame_rate)
    _suggest_exiftool(scores)
    if failures := scores.attrs["failures"]:
        typer.echo(f"error: {len(failures)} of the files failed; see failures.csv.", err=True)
        raise typer.Exit(1)


def _suggest_exiftool(scores: "pd.DataFrame") -> None:
    from roadsight.gps.embedded import exiftool

    moving = scores[scores["status"] != "still"].reindex(columns=["video", "latitude"])
    if (moving.groupby("video")["latitude"].count() == 0).any() and not exiftool.is_installed():
        typer.echo(
            "No GPS was found for some footage. If its camera records GPS, installing ExifTool "
            "(exiftool.org) may help.",
            err=True,
        )


def _summarise(
    scores: "pd.DataFrame",
    out: str,
    *,
    report: bool,
    model: str = defaults.MODEL,
    frame_rate: float | None = None,
) -> None:
    from roadsight.scoring.summary import extreme_moments, reasons

    counts = ", ".join(f"{count} {name}" for name, count in scores["status"].value_counts().items())
    typer.echo(f"Windows: {counts}.")
    highest = extreme_moments(scores, count=1)[0]
    if highest.empty and scores["load"].notna().any():
        typer.echo("The car stands throughout, so there is no most demanding moment.")
    for peak in highest.to_dict("records"):
        why = reasons(peak)
        typer.echo(
            f"Most demanding: {peak['video']} at {peak['start_s']:g} s "
            f"(load {peak['load']:.1f}, percentile {peak['percentile']:.0f})"
            f"{': ' * bool(why)}{why}."
        )
        path = Path(scores.attrs["folder"], peak.get("file", peak["video"]))
        if os.path.exists(path):  # noqa: PTH110, since Path's raises on a long name
            shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
            words = [f"./{shown}" if str(shown).startswith("-") else str(shown)]
            words += ["--at", f"{peak.get('file_start_s', peak['start_s']):.10g}"]
            words += ["--frame-rate", f"{frame_rate:.10g}"] if frame_rate else []
            words += ["--model", model] * (model != defaults.MODEL)
            typer.echo(f"To see why: roadsight explain {shlex.join(words)} -o why")
    if not out.startswith("s3://"):
        folder = "./" * out.startswith("-") + out
        typer.echo(f"To watch any moment: roadsight view {shlex.quote(folder)}")
    wrote("scores.csv", report and "report.html", inside=out)
