"""A stereo drive in one of the built-in worlds."""

from pathlib import Path

from roadsight.core import defaults
from roadsight.core.arguments import public
from roadsight.core.errors import InputError
from roadsight.core.storage import PathLike
from roadsight.outputs.checks import check_output_folder
from roadsight.recordings.logs.tub_writer import write_tub
from roadsight.simulator.drive import WorldDrive
from roadsight.simulator.expert import demonstration
from roadsight.simulator.renderer import RenderedDrive


@public
def simulate(
    *,
    out: PathLike | None = None,
    minutes: float = defaults.SIMULATED_MINUTES,
    seed: int = defaults.SEED,
    road: bool = False,
    pace: float = 1.0,
) -> RenderedDrive:
    """Return a stereo drive with known controls, which renders on demand.

    Args:
        out: a folder to save it in, as a Donkeycar tub.
        minutes, seed: its length, and which drive it is.
        road: log an expert on a winding road, not a car that wanders over open ground.
        pace: on open ground, a multiple of the usual speed and turning, and so of both controls.
    """
    check_output_folder(out, [])
    if road and pace != 1:
        raise InputError("a pace is only for open ground; on the road, the expert sets the speed.")
    drive = demonstration(60 * minutes, seed) if road else WorldDrive(60 * minutes, seed, pace)
    if out is not None:
        write_tub(drive, Path(out))
    return drive
