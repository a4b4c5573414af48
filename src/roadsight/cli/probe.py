"""`roadsight probe`."""

from pathlib import Path
from typing import Annotated

import typer

import roadsight
from roadsight.cli.options import DeviceOption, OutFolder, Seed
from roadsight.cli.output import wrote


def probe(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL",
            help="demo, starter, a model file, a .py file that sets `model`, or NAME.onnx with "
            "its input declared in NAME.toml.",
        ),
    ],
    out: OutFolder,
    recordings: Annotated[
        list[Path] | None,
        typer.Argument(metavar="RECORDING", help="Videos, folders of them or driving logs."),
    ] = None,
    windows: Annotated[int, typer.Option(metavar="N", help="How many windows to probe.")] = 60,
    speeds: Annotated[
        list[float] | None,
        typer.Option(
            "--speed", metavar="FACTOR", help="Repeat for more. By default 0.25, 0.5, 2 and 3."
        ),
    ] = None,
    interpolate: Annotated[
        bool, typer.Option(help="Slow down by interpolation, or with the nearest real frames.")
    ] = True,
    units: Annotated[bool, typer.Option(help="Profile and silence the hidden units.")] = True,
    fields: Annotated[
        list[str] | None,
        typer.Option(
            "--field", metavar="LAYER:CHANNEL", help="Draw this unit's receptive field; repeat it."
        ),
    ] = None,
    seed: Seed = 0,
    device: DeviceOption = "auto",
) -> None:
    """Find whether a model reads optical flow, variance, stereo or only appearance.

    Example: roadsight probe car.model tub/ -o probe/

    With no data of your own: roadsight probe demo -o probe/
    """
    from roadsight.inspection.probe.conditions import SPEEDS

    result = roadsight.probe(
        model,
        recordings or [],
        out=out,
        windows=windows,
        speeds=speeds or SPEEDS,
        interpolate=interpolate,
        units=units,
        fields=fields or [],
        seed=seed,
        device=device,
    )
    typer.echo(result)
    wrote("verdicts.csv", "report.html", inside=out)
