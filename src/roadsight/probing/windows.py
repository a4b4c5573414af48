"""Choosing the windows to probe: steady, labelled by their controls, and spread out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from roadsight.core.errors import InputError, name_some
from roadsight.core.model import Floats, VideoModel
from roadsight.recordings.base import CONTROLS, Recording

MIN_WINDOWS = 8
STEADY_SPREAD = 0.35
"""A control's standard deviation within a window and its future, over that of its log."""
STEADIEST_SHARE = 0.1
PREDICTION_ERROR = 0.5
"""The largest error of a well-predicted control, in standard deviations of its log."""
TURN = 0.5
_CANDIDATES_A_WINDOW = 50
_CONTROL_SAMPLES = 20
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Window:
    recording: int
    start_s: float
    stretch: tuple[float, float]
    label: str
    wobble: float
    """The most that a control varies, in the terms of `STEADY_SPREAD`."""
    future: Mapping[str, tuple[float, float]]
    """For each control that varies, its mean over the future and its log's spread."""

    def is_predicted(self, outputs: Mapping[str, float]) -> bool:
        return all(
            abs(outputs[name] - truth) <= PREDICTION_ERROR * spread
            for name, (truth, spread) in self.future.items()
            if name in outputs
        )


def list_windows(model: VideoModel, recordings: Sequence[Recording], wanted: int) -> list[Window]:
    """Windows that start on a frame and span no gap; a few dozen for each one wanted, at most."""
    spec = model.spec
    last_s = spec.times_s[-1]
    total_s = sum(end - start for one in recordings for start, end in one.stretches)
    step_s = max(last_s / 10, total_s / (_CANDIDATES_A_WINDOW * wanted))
    windows = []
    for number, recording in enumerate(recordings):
        frame_s = 1 / recording.frame_rate
        step = max(1, round(step_s / frame_s)) * frame_s
        for stretch in recording.stretches:
            starts = np.arange(stretch[0], stretch[1] - last_s - frame_s / 4, step)
            windows += _describe(model, recording, number, stretch, starts)
    if len(windows) < MIN_WINDOWS:
        raise InputError(
            f"{name_some(one.name for one in recordings)}: the footage holds {len(windows)} of "
            f"the model's {spec.duration_s:g} s windows, and a probe needs {MIN_WINDOWS}. "
            "Give longer or more recordings."
        )
    return windows


def steady_windows(windows: Sequence[Window]) -> list[Window]:
    """Those with steady controls, and at least the steadiest few of each label.

    A person with a joystick holds no turn steady, and straight windows alone have no steering
    to explain.
    """
    wobble = pd.Series([window.wobble for window in windows])
    by_label = wobble.groupby(np.array([window.label for window in windows]))
    steady = wobble <= by_label.transform("quantile", STEADIEST_SHARE).clip(lower=STEADY_SPREAD)
    return [window for window, kept in zip(windows, steady, strict=True) if kept]


def in_order_of_use(windows: Sequence[Window], rng: np.random.Generator) -> list[Window]:
    """Order windows so that any first few share out the labels and are spread over time."""
    table = pd.DataFrame({"label": [window.label for window in windows]})
    table["scatter"] = (table.groupby("label").cumcount() * _GOLDEN + rng.random()) % 1
    turn = table.groupby("label")["scatter"].rank()
    return [windows[index] for index in np.argsort(turn.to_numpy(), kind="stable")]


def _describe(
    model: VideoModel,
    recording: Recording,
    number: int,
    stretch: tuple[float, float],
    starts: Floats,
) -> list[Window]:
    now_s = model.spec.times_s[-1]
    ahead = np.asarray(getattr(model, "future_times_s", np.linspace(now_s, 2 * now_s, 10)))
    whole = np.linspace(0, max(now_s, ahead[-1]), _CONTROL_SAMPLES)
    wobble = np.zeros(len(starts))
    labels, future = [], {}
    for name in CONTROLS:
        signal = recording.signals.get(name)
        if signal is None or not np.ptp(signal.values):
            continue
        spread = float(signal.values.std())
        values = signal.at(starts[:, None] + whole)
        wobble = np.maximum(wobble, values.std(axis=1) / spread)
        wobble[starts + whole[-1] > stretch[1]] = np.nan
        future[name] = signal.at(starts[:, None] + ahead).mean(axis=1), spread
        mean = values.mean(axis=1)
        if name == "steer":
            turning = np.where(mean < 0, "left", "right")
            labels.append(np.where(np.abs(mean) < TURN * spread, "straight", turning))
        else:
            labels.append(np.where(mean > signal.values.mean(), "fast", "slow"))
    return [
        Window(
            number,
            float(start),
            stretch,
            ", ".join(label[index] for label in labels) or "unlabelled",
            float(wobble[index]),
            {name: (float(means[index]), spread) for name, (means, spread) in future.items()},
        )
        for index, start in enumerate(starts)
    ]
