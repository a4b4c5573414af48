"""Reading a live source on its own thread, which keeps only the newest window."""

import threading
import time
from contextlib import closing

import av

from roadsight.core.errors import InputError
from roadsight.recordings.live import LiveSource
from roadsight.scoring.live.windows import LiveWindow, WindowCollector

_RECONNECT_AFTER_S = 0.5
_PATIENCE_S = 0.15


class LiveReader:
    def __init__(self, source: LiveSource, collector: WindowCollector) -> None:
        self._source, self._collector = source, collector
        self._changed = threading.Condition()
        self._stopping = threading.Event()
        self._window: LiveWindow | None = None
        self._error: BaseException | None = None
        self._ended = False
        self.last_frame = time.monotonic()
        self.dropped = 0
        self.loss = ""
        """Why the connection is down, or empty if it is not known to be."""
        threading.Thread(target=self._run, daemon=True).start()

    def take(self, timeout_s: float) -> LiveWindow | None:
        """Return the newest window, or None if none comes in time. Raises EOFError at the end."""
        with self._changed:
            self._changed.wait_for(lambda: self._window or self._ended, timeout_s)
            window, self._window = self._window, None
            self._changed.notify_all()
            if window is None and self._ended:
                raise self._error or EOFError
        return window

    def stop(self) -> None:
        self._stopping.set()
        with self._changed:
            self._changed.notify_all()

    def _run(self) -> None:
        try:
            self._read_until_stopped()
        except BaseException as error:  # raised again on the caller's thread
            self._error = error
        with self._changed:
            self._ended = True
            self._changed.notify_all()

    def _read_until_stopped(self) -> None:
        source, began = self._source, self.last_frame
        while not self._stopping.is_set():
            try:
                self._read_connection()
                self.loss = "the source ended"
            except av.FFmpegError as error:
                # The error's full text holds the URL.
                self.loss = "no data" if isinstance(error, av.ExitError) else str(error.strerror)
            never_worked = self.last_frame == began
            unknown_protocol = self.loss == "Protocol not found"
            if never_worked and (source.kind != "stream" or unknown_protocol):
                hint = " Pipe it as MPEG-TS; an MP4 cannot be." if source.kind == "pipe" else ""
                raise InputError(f"{source.name}: no video could be read ({self.loss}).{hint}")
            if source.kind in ("file", "pipe"):
                return
            self._collector.disconnect()
            self._stopping.wait(_RECONNECT_AFTER_S)

    def _read_connection(self) -> None:
        with closing(self._source.arrivals()) as arrivals:
            for arrival in arrivals:
                if self._stopping.is_set():
                    return
                self.last_frame, self.loss = arrival.arrived, ""
                for window in self._collector.add(arrival):
                    self._offer(window)

    def _offer(self, window: LiveWindow) -> None:
        # A short wait loses nothing from a burst, such as a file piped in at full speed.
        patience_s = _PATIENCE_S if self._source.keeps_time else None
        with self._changed:
            self._changed.wait_for(lambda: not self._window or self._stopping.is_set(), patience_s)
            self.dropped += self._window is not None
            self._window = window
            self._changed.notify_all()
