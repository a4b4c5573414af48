"""The events of a live source: scores, high-load warnings and loss of signal."""

import time
from collections.abc import Generator, Iterator
from typing import Any

import numpy as np

from roadsight.load.model import LoadModel
from roadsight.recordings.live import LiveSource
from roadsight.scoring.live.alerts import HighLoadAlert
from roadsight.scoring.live.reader import LiveReader
from roadsight.scoring.live.windows import WindowCollector
from roadsight.scoring.window import WindowScorer

Event = dict[str, Any]
_POLL_S = 0.1


def live_events(
    source: LiveSource, model: LoadModel, alert: HighLoadAlert, hop_s: float
) -> Generator[Event]:
    spec = model.spec
    # Loading the network takes a moment, which must not come out of the first window's time.
    model.predict(np.zeros((1, len(spec.times_s), 1, *spec.size, 3), np.uint8))
    reader, score = LiveReader(source, WindowCollector(spec, hop_s)), WindowScorer(model)
    signal, end_s = True, 0.0

    def warning(state: str | None) -> Iterator[Event]:
        if state:
            yield {"event": "high_load", "state": state, "time_s": end_s}

    def is_stale(moment: float) -> bool:
        return source.keeps_time and time.monotonic() - moment > source.stall_s

    try:
        while True:
            window = reader.take(_POLL_S)
            if window and not is_stale(window.arrived):
                reading = score(window.frames)
                signal, end_s = True, round(window.start_s + spec.duration_s, 6)
                yield {
                    "event": "score",
                    "start_s": window.start_s,
                    "end_s": end_s,
                    **vars(reading),
                    "latency_ms": round(1000 * (time.monotonic() - window.arrived)),
                    "dropped": reader.dropped,
                }
                counted = None if reading.motion == "standing" else reading.percentile
                yield from warning(alert.update(counted))
            elif signal and source.keeps_time and (reader.loss or is_stale(reader.last_frame)):
                signal = False
                yield from warning(alert.reset())
                reason = reader.loss or "no frames are arriving"
                yield {"event": "no_signal", "time_s": end_s, "reason": reason}
    except EOFError:
        yield from warning(alert.reset())
        if signal and source.kind == "pipe":
            yield {"event": "no_signal", "time_s": end_s, "reason": reader.loss}
    finally:
        reader.stop()
