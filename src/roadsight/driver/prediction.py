"""Running a driving model along a recording of any length."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched

import numpy as np

from roadsight.core.errors import InputError
from roadsight.core.model import Floats, VideoModel
from roadsight.core.running import batch_size, not_finite, step_outputs
from roadsight.driver.controls import controls_of, frame_rate_for, steps_ahead
from roadsight.driver.sampling import Sample, require_controls, sample_frames
from roadsight.driver.schooling import Schooling
from roadsight.recordings.base import Recording


@dataclass(frozen=True)
class Forecast:
    times_s: Floats
    """The time of each window's last frame."""
    predicted: dict[str, Floats]
    """(window, step) for each control."""


@dataclass(frozen=True)
class Comparison(Forecast):
    truth: dict[str, Floats]
    ahead_s: dict[str, Floats]
    """How long after the window's last frame each step is."""
    left_out: int
    """How many windows share a frame with the model's training."""


class Predictor:
    def __init__(self, model: VideoModel, recording: Recording, device: str) -> None:
        self._model, self._recording = model, recording
        self._batch = batch_size(model.spec, device)
        self.frame_rate = frame_rate_for(model.spec, recording.frame_rate)
        since_first_s = np.subtract(model.spec.times_s, model.spec.times_s[0])
        self._reads = np.round(since_first_s * self.frame_rate).astype(int).tolist()
        self._last = self._reads[-1]

    def forecast(self) -> Forecast:
        """Predict from every window."""
        span = self._last + 1
        times_s, predicted = self._predict(self._windows(span))
        if not len(times_s):
            raise self._too_short(span)
        return Forecast(times_s[:, -1], predicted)

    def compare(self, leave_out: Schooling | None) -> Comparison:
        """Predict from every window whose future is logged, except those that training has used."""
        require_controls(self._recording)
        ahead = steps_ahead(self._model)
        span = self._last + 1 + max(steps[-1] for steps in ahead.values())
        left_out = 0

        def unseen() -> Iterator[list[Sample]]:
            nonlocal left_out
            for window in self._windows(span):
                if leave_out and leave_out.has_seen(sample.checksum for sample in window):
                    left_out += 1
                else:
                    yield window

        times_s, predicted = self._predict(unseen())
        if left_out and not len(times_s):
            raise InputError(
                f"{self._recording.name}: the model was trained on all of this log, so a score "
                "would say nothing about new driving. Give another log, or use --include-seen."
            )
        if not len(times_s):
            raise self._too_short(span)
        signals = self._recording.signals
        truth = {name: signals[name].at(times_s[:, self._last + ahead[name]]) for name in ahead}
        ahead_s = {name: steps / self.frame_rate for name, steps in ahead.items()}
        return Comparison(times_s[:, self._last], predicted, truth, ahead_s, left_out)

    def _too_short(self, span: int) -> InputError:
        return InputError(
            f"{self._recording.name}: too short: a window needs {span} frames in a row with no gap."
        )

    def _windows(self, span: int) -> Iterator[list[Sample]]:
        recent: deque[Sample] = deque(maxlen=int(span))
        for sample in sample_frames(self._recording, self._model.spec, self.frame_rate):
            recent.append(sample)
            if len(recent) == span and recent[0].run == sample.run:
                yield list(recent)

    def _predict(self, windows: Iterator[list[Sample]]) -> tuple[Floats, dict[str, Floats]]:
        """Each window's frame times, and its predictions."""
        times_s = []
        predicted: dict[str, list[Floats]] = {name: [] for name in controls_of(self._model)}
        for batch in batched(windows, self._batch, strict=False):
            pixels = np.array([[window[k].pixels for k in self._reads] for window in batch])
            outputs = step_outputs(self._model, pixels)
            for index, window in enumerate(batch):
                own = {name: outputs[name][index] for name in predicted}
                if fault := not_finite(own):
                    time_s = window[self._last].time_s
                    raise InputError(f"{self._recording.name}: at {time_s:.2f} s, {fault}.")
                times_s.append(np.array([sample.time_s for sample in window]))
                for name, steps in own.items():
                    predicted[name].append(steps)
        return np.array(times_s), {name: np.array(rows) for name, rows in predicted.items()}
