"""A stereo drive in the built-in world."""

from pathlib import Path

from roadsight.core import defaults
from roadsight.core.arguments import public
from roadsight.core.storage import PathLike
from roadsight.outputs.checks import check_output_folder
from roadsight.recordings.logs.tub_writer import write_tub
from roadsight.simulator.drive import WorldDrive


@public
def simulate(
    *,
    out: PathLike | None = None,
    minutes: float = defaults.SIMULATED_MINUTES,
    seed: int = defaults.SEED,
) -> WorldDrive:
    """Return a stereo drive with known controls, which renders on demand.

    Args:
        out: a folder to save it in, as a Donkeycar tub.
        minutes, seed: its length, and which drive it is.
    """
    check_output_folder(out, [])
    drive = WorldDrive(seconds=60 * minutes, seed=seed)
    if out is not None:
        write_tub(drive, Path(out))
    return drive
