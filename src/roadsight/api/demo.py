"""Score a rendered drive, for someone who has no footage yet."""

from pathlib import Path

import numpy as np
import pandas as pd

from roadsight.api.score import score
from roadsight.arguments import public
from roadsight.outputs.checks import check_output_folder
from roadsight.progress import tracked
from roadsight.recordings.world.street import StreetDrive
from roadsight.recordings.writer import write_video
from roadsight.storage import PathLike


@public
def demo(out: PathLike = "roadsight-demo", *, device: str = "auto") -> pd.DataFrame:
    """Render a street that goes from empty to busy into `out`, and score it there."""
    check_output_folder(out, [])
    drive = StreetDrive()
    video = Path(out) / f"{drive.name}.mp4"
    times_s = np.arange(round(drive.duration_s * drive.frame_rate)) / drive.frame_rate
    frames = tracked("Drawing a street", drive.frames_at(times_s), len(times_s))
    write_video(video, (frame.pixels[0] for frame in frames), frame_rate=drive.frame_rate)
    return score(video, out=out, hop_s=1.0, device=device, synthetic=True)
