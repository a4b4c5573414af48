"""`roadsight probe`."""

from pathlib import Path
from typing import Annotated

import typer

import roadsight
from roadsight.cli.options import BlurOption, DeviceOption, FrameRateOption, OutFolder, Seed
from roadsight.cli.output import wrote
from roadsight.core import defaults


def probe(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL",
            help="demo, pilot, starter, a model file, a Donkeycar .tflite, a .py file that sets "
            "`model`, or NAME.onnx with its input declared in NAME.toml.",
        ),
    ],
    out: OutFolder,
    recordings: Annotated[
        list[Path],
        typer.Argument(metavar="RECORDING", help="Videos, folders of them or driving logs."),
    ] = [],
    windows: Annotated[
        int,
        typer.Option(metavar="N", help="How many windows to probe, in each of a log's two sets."),
    ] = defaults.PROBED_WINDOWS,
    speeds: Annotated[
        list[float], typer.Option("--speed", metavar="FACTOR", help="Repeat for more.")
    ] = [*defaults.SPEEDS],
    interpolate: Annotated[
        bool, typer.Option(help="Slow down by interpolation, or with the nearest real frames.")
    ] = True,
    units: Annotated[bool, typer.Option(help="Profile and silence the hidden units.")] = True,
    fields: Annotated[
        list[str],
        typer.Option(
            "--field", metavar="LAYER:CHANNEL", help="Draw this unit's receptive field; repeat it."
        ),
    ] = [],
    blur: BlurOption = True,
    frame_rate: FrameRateOption = None,
    seed: Seed = defaults.SEED,
    device: DeviceOption = defaults.DEVICE,
) -> None:
    """Find whether a model reads optical flow, variance, stereo or only appearance.

    Example: roadsight probe car.model tub/ -o probe/

    With no data of your own: roadsight probe demo -o probe/
    """
    result = roadsight.probe(**locals())
    typer.echo(result)
    wrote("verdicts.csv", "report.html", inside=out)
