"""Running a driving network along a recording of any length."""

from collections import deque
from collections.abc import Iterator, Set
from dataclasses import dataclass
from itertools import islice

import numpy as np

from roadsight.core.errors import InputError
from roadsight.core.model import Floats
from roadsight.driver.model import DriverModel
from roadsight.driver.sampling import Sample, controls_at, require_controls, sample_frames
from roadsight.driver.settings import FRAMES, STEPS
from roadsight.recordings.base import CONTROLS, Recording

# A larger batch on a CPU is fresh memory each time, and mapping it takes as long as the network.
_CPU_BATCH, _GPU_BATCH = 6, 16


@dataclass(frozen=True)
class Forecast:
    times_s: Floats
    """The time of each window's last frame."""
    predicted: Floats
    """(window, control, step)."""


@dataclass(frozen=True)
class Comparison(Forecast):
    truth: Floats
    left_out: int
    """How many windows share a frame with the model's training."""


def forecast(model: DriverModel, recording: Recording) -> Forecast:
    """Predict from every window."""
    frames = FRAMES[model.architecture]
    times_s, predicted = _predict(model, _windows(model, recording, frames))
    if not len(times_s):
        raise too_short(recording.name, frames)
    return Forecast(times_s[:, -1], predicted)


def compare(model: DriverModel, recording: Recording, *, include_seen: bool = False) -> Comparison:
    """Predict from every window whose future is logged, except those that training has used."""
    require_controls(recording)
    frames = FRAMES[model.architecture]
    seen: Set[int] = set() if include_seen else set(model.seen.tolist())
    left_out = 0

    def unseen() -> Iterator[list[Sample]]:
        nonlocal left_out
        for window in _windows(model, recording, frames + STEPS):
            if seen.isdisjoint(sample.checksum for sample in window):
                yield window
            else:
                left_out += 1

    times_s, predicted = _predict(model, unseen())
    if left_out and not len(times_s):
        raise InputError(
            f"{recording.name}: the model was trained on all of this log, so a score would say "
            "nothing about new driving. Give another log, or use --include-seen."
        )
    if not len(times_s):
        raise too_short(recording.name, frames + STEPS)
    truth = controls_at(recording, times_s[:, frames:]).transpose(0, 2, 1)
    return Comparison(times_s[:, frames - 1], predicted, truth, left_out)


def too_short(name: str, frames: int) -> InputError:
    return InputError(f"{name}: too short: a window needs {frames} frames in a row with no gap.")


def _windows(model: DriverModel, recording: Recording, span: int) -> Iterator[list[Sample]]:
    recent: deque[Sample] = deque(maxlen=span)
    for sample in sample_frames(recording, model):
        recent.append(sample)
        if len(recent) == span and recent[0].run == sample.run:
            yield list(recent)


def _predict(model: DriverModel, windows: Iterator[list[Sample]]) -> tuple[Floats, Floats]:
    """Each window's frame times, and its predictions."""
    frames = FRAMES[model.architecture]
    times_s, predicted = [], []
    size = _CPU_BATCH if model.device.type == "cpu" else _GPU_BATCH
    while batch := list(islice(windows, size)):
        outputs = model.predict(np.array([[s.pixels for s in window[:frames]] for window in batch]))
        predicted += list(np.stack([outputs[name] for name in CONTROLS], 1))
        times_s += [np.array([sample.time_s for sample in window]) for window in batch]
    return np.array(times_s), np.array(predicted)
