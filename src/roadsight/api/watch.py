"""Score a live source."""

from collections.abc import Generator
from dataclasses import replace

from roadsight.core import defaults
from roadsight.core.arguments import public
from roadsight.core.errors import InputError
from roadsight.core.storage import PathLike
from roadsight.gps.align import require_real_time
from roadsight.load.model import LoadModel
from roadsight.recordings.live import LiveSource
from roadsight.recordings.open import check_frame_rate
from roadsight.recordings.video import Video
from roadsight.scoring.live.alerts import HighLoadAlert
from roadsight.scoring.live.events import Event, live_events
from roadsight.scoring.window import check_hop


@public
def watch(
    source: PathLike | int,
    *,
    model: PathLike | LoadModel = defaults.MODEL,
    realtime: bool = False,
    hop_s: float = defaults.LIVE_HOP_S,
    threshold: float = defaults.HIGH_PERCENTILE,
    hysteresis: float = defaults.HYSTERESIS,
    stall_s: float = defaults.STALL_S,
    frame_rate: float | None = None,
    device: str = defaults.DEVICE,
) -> Generator[Event]:
    """Yield `score`, `high_load` and `no_signal` events as dictionaries.

    Args:
        source: a camera's number, a URL, a file, or `-` for standard input.
        model: a load model, its file, or `starter`.
        realtime: replay a file at its own speed.
        hop_s: seconds between scores.
        threshold, hysteresis: the percentile that starts a warning, and how far below it ends.
        stall_s: the silence that counts as no signal.
        frame_rate: the rate at which frames are taken, for a source that states none.
        device: `auto`, `cpu`, `cuda` or `mps`.
    """
    check_hop(hop_s)
    check_frame_rate(frame_rate)
    if not 0.1 <= stall_s <= 3600:
        raise InputError(f"the stall time must be from 0.1 to 3600 seconds, not {stall_s}.")
    alert = HighLoadAlert(threshold, hysteresis)
    live = LiveSource(str(source), realtime, stall_s, frame_rate)
    opened = LoadModel.load(model, device=device)
    if live.path:
        require_real_time(video := Video(live.path, frame_rate))
        live = replace(live, frame_rate=video.frame_rate) if video.pace else live
    return live_events(live, opened, alert, hop_s)
