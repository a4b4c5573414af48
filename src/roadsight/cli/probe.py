"""`roadsight probe`."""

from pathlib import Path
from typing import Annotated

import typer

from roadsight.cli.options import DeviceOption, OutFolder, Seed


def register(app: typer.Typer) -> None:
    app.command()(probe)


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
    windows: Annotated[int, typer.Option(help="How many windows to probe.")] = 60,
    speeds: Annotated[
        list[float] | None,
        typer.Option("--speed", help="A speed to try; repeat it. [default: 0.25, 0.5, 2, 3]"),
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

    \b
    Examples:
      roadsight probe demo -o probe
      roadsight probe driver.safetensors tub/ -o probe --windows 200
      roadsight probe my_model.py drive.mp4 -o probe
    """
    from roadsight.api import probe as api
    from roadsight.inspection.probe.conditions import SPEEDS

    result = api.probe(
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
    typer.echo(f"Report: {out / 'report.html'}")
