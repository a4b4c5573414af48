"""A stereo drive in the built-in world."""

from pathlib import Path

from roadsight.arguments import public
from roadsight.outputs.checks import check_output_folder
from roadsight.recordings.logs.tub_writer import write_tub
from roadsight.recordings.world.drive import WorldDrive
from roadsight.storage import PathLike


@public
def simulate(*, out: PathLike | None = None, minutes: float = 5.0, seed: int = 0) -> WorldDrive:
    """Return a drive that renders on demand, and save it in `out` as a stereo Donkeycar tub."""
    check_output_folder(out, [])
    drive = WorldDrive(seconds=60 * minutes, seed=seed)
    if out is not None:
        write_tub(drive, Path(out))
    return drive
