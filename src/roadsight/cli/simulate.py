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
) -> None:
    """Render a stereo drive with known controls, as a Donkeycar tub.

    Example: roadsight simulate -o world --minutes 5 --seed 1
    """
    roadsight.simulate(out=out, minutes=minutes, seed=seed)
    typer.echo(f"Rendered {minutes:g} minutes of synthetic driving.")
    wrote(out)
