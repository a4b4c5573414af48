"""`roadsight simulate`."""

from typing import Annotated

import typer

import roadsight
from roadsight.cli.options import OutFolder, Seed
from roadsight.cli.output import wrote
from roadsight.core import defaults


def simulate(
    out: OutFolder,
    minutes: Annotated[
        float, typer.Option(metavar="M", help="Length of the drive.")
    ] = defaults.SIMULATED_MINUTES,
    seed: Seed = defaults.SEED,
    road: Annotated[
        bool, typer.Option("--road", help="Log an expert on a winding road with obstacles.")
    ] = False,
    pace: Annotated[
        float, typer.Option(metavar="FACTOR", help="Drive faster or slower on open ground.")
    ] = 1.0,
) -> None:
    """Render a stereo drive with known controls, as a Donkeycar tub.

    Example: roadsight simulate --road -o lessons --minutes 5 --seed 1
    """
    roadsight.simulate(**locals())
    typer.echo(f"Rendered {minutes:g} minutes of synthetic driving.")
    wrote(out)
