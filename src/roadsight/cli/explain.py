"""`roadsight explain`"""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

import roadsight
from roadsight.cli.options import BlurOption, DeviceOption, FrameRateOption, OutFolder
from roadsight.cli.output import wrote
from roadsight.core import defaults


def _seconds(text: str) -> float:
    if match := re.fullmatch(
        r"(?:(\d{1,4}):(?=[0-5]?\d:))?(\d{1,6}):([0-5]\d(?:\.\d+)?)", text.strip()
    ):
        return 3600 * int(match[1] or 0) + 60 * int(match[2]) + float(match[3])
    try:
        return float(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not seconds, 19:12 or 1:19:12.") from None


def explain(
    video: Annotated[Path, typer.Argument(metavar="VIDEO", help="A video, still or log.")],
    at_s: Annotated[
        float,
        typer.Option(
            "--at", metavar="TIME", parser=_seconds, help="When the window starts: 1152 or 19:12."
        ),
    ],
    out: OutFolder,
    model: Annotated[
        str,
        typer.Option("--model", metavar="MODEL", help="starter, demo, a saved model, or your own."),
    ] = defaults.MODEL,
    output: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as steer. By default the first.")
    ] = None,
    exact: Annotated[bool, typer.Option("--exact", help="Use the whole grid.")] = False,
    grid: Annotated[
        str, typer.Option(metavar="WxHxT", help="Positions across, down and in time.")
    ] = "x".join(map(str, defaults.PAPER_GRID)),
    box: Annotated[
        str, typer.Option(metavar="WxHxT", help="The cuboid, in a 640x512x60 clip.")
    ] = "x".join(map(str, defaults.PAPER_BOX)),
    blur: BlurOption = True,
    frame_rate: FrameRateOption = None,
    device: DeviceOption = defaults.DEVICE,
) -> None:
    """Show which regions cause the load, or any model's output.

    Example: roadsight explain drive.mp4 --at 12 -o why/
    """
    options: dict[str, Any] = dict(
        locals(), grid=_triple("--grid", grid), box=_triple("--box", box)
    )
    result = roadsight.explain(**options)
    typer.echo(result)
    wrote("strip.png", "overlay.mp4", "map.npy", inside=out)


def _triple(option: str, text: str) -> tuple[int, int, int]:
    match = re.fullmatch(r"(\d{1,9})x(\d{1,9})x(\d{1,9})", text.lower().replace(" ", ""))
    if not match:
        why = f"{text!r} must be three whole numbers, such as 20x20x15."
        raise typer.BadParameter(why, param_hint=option)
    return int(match[1]), int(match[2]), int(match[3])
