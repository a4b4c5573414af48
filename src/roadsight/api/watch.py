"""Score a live source."""

from collections.abc import Generator

from roadsight.arguments import public
from roadsight.errors import InputError
from roadsight.load.live.alerts import HighLoadAlert
from roadsight.load.live.events import Event, live_events
from roadsight.load.model import LoadModel
from roadsight.load.scoring import HIGH_PERCENTILE, check_hop
from roadsight.recordings.live import LiveSource
from roadsight.storage import PathLike


@public
def watch(
    source: PathLike | int,
    *,
    model: PathLike | LoadModel = "starter",
    realtime: bool = False,
    hop_s: float = 0.5,
    threshold: float = HIGH_PERCENTILE,
    hysteresis: float = 10,
    stall_s: float = 2.0,
    device: str = "auto",
) -> Generator[Event, None, None]:
    """Yield `score`, `high_load` and `no_signal` events as dictionaries.

    `source` is a camera's number, a URL, `-` for standard input, or a file, which `realtime`
    replays at its own speed. `threshold` and `hysteresis` are in percentiles.
    """
    check_hop(hop_s)
    if not 0.1 <= stall_s <= 3600:
        raise InputError(f"the stall time must be from 0.1 to 3600 seconds, not {stall_s}.")
    alert = HighLoadAlert(threshold, hysteresis)
    live = LiveSource(str(source), realtime, stall_s)
    return live_events(live, LoadModel.load(model, device=device), alert, hop_s)
