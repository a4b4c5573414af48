"""`roadsight features`."""

from pathlib import Path
from typing import Annotated

import typer

import roadsight
from roadsight.cli.options import DeviceOption, FeaturesOption, OutFile, WeightsOption
from roadsight.cli.output import wrote
from roadsight.core import defaults


def features(
    clips: Annotated[list[Path], typer.Argument(metavar="CLIPS", help="Files or folders.")],
    out: OutFile,
    features: FeaturesOption = defaults.FEATURES,
    weights: WeightsOption = None,
    device: DeviceOption = defaults.DEVICE,
) -> None:
    """Export a row of features for each clip, as CSV or Parquet.

    Example: roadsight features clips/ --features detections -o features.csv
    """
    table = roadsight.extract_features(**locals())
    typer.echo(f"Described {len(table):,} clips by {table.shape[1] - 1:,} features.")
    wrote(out)
