"""Score a rendered drive, for someone who has no footage yet."""

from pathlib import Path

import numpy as np
import pandas as pd

from roadsight.api.score import score
from roadsight.core import defaults
from roadsight.core.arguments import public
from roadsight.core.parallel import ordered_map
from roadsight.core.progress import tracked
from roadsight.core.storage import PathLike
from roadsight.outputs.checks import check_output_folder
from roadsight.recordings.writer import write_video
from roadsight.simulator.street import StreetDrive


@public
def demo(out: PathLike = defaults.DEMO_FOLDER, *, device: str = defaults.DEVICE) -> pd.DataFrame:
    """Render a street that goes from empty to busy, and score it.

    Args:
        out: the folder for the video and its results.
        device: `auto`, `cpu`, `cuda` or `mps`.
    """
    check_output_folder(out, [])
    drive = StreetDrive()
    video = Path(out) / f"{drive.name}.mp4"
    times_s = np.arange(round(drive.duration_s * drive.frame_rate)) / drive.frame_rate
    drawn = ordered_map(lambda time_s: drive.read([time_s]).pixels[0, 0], times_s)
    write_video(
        video, tracked("Drawing a street", drawn, len(times_s)), frame_rate=drive.frame_rate
    )
    return score(video, out=out, hop_s=1.0, device=device, synthetic=True)
