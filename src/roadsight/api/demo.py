"""Score a rendered drive, for someone who has no footage yet."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from roadsight.api.score import score
from roadsight.model import Pixels
from roadsight.progress import progress
from roadsight.recordings.world.street import StreetDrive
from roadsight.recordings.writer import write_video
from roadsight.storage import PathLike


def demo(out: PathLike = "roadsight-demo", *, device: str = "auto") -> pd.DataFrame:
    """Render a street that goes from empty to busy into `out`, and score it there."""
    drive = StreetDrive()
    video = Path(out) / f"{drive.name}.mp4"
    times_s = np.arange(round(drive.duration_s * drive.frame_rate)) / drive.frame_rate
    with progress("Drawing a street", len(times_s)) as advance:

        def pictures() -> Iterator[Pixels]:
            for frame in drive.frames_at(times_s):
                yield frame.pixels[0]
                advance(1)

        write_video(video, pictures(), frame_rate=drive.frame_rate)
    return score(video, out=out, hop_s=1.0, device=device, synthetic=True)
