"""The windows that could be probed, labelled by their controls, and the order to take them in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from roadsight.core.errors import InputError, name_some
from roadsight.core.model import Floats, InputSpec, VideoModel
from roadsight.driver.controls import frame_rate_for, steps_ahead
from roadsight.recordings.base import CONTROLS, Recording

MIN_WINDOWS = 8
STEADY_SPREAD = 0.35
"""A control's standard deviation within a window and its future, over that of its log."""
STEADIEST_SHARE = 0.1
TURN = 0.5
_CANDIDATES_A_WINDOW = 50
_CONTROL_SAMPLES = 20
_LEAST_STEADY_S = 0.5
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Window:
    recording: int
    start_s: float
    stretch: tuple[float, float]
    label: str
    wobble: float
    """The most that a control varies, in the terms of `STEADY_SPREAD`. NaN if the log ends."""
    future: Mapping[str, tuple[float, float]]
    """For each control that varies, the value that the model should give and its log's spread."""


def list_windows(model: VideoModel, recordings: Sequence[Recording], wanted: int) -> list[Window]:
    """Windows that start on a frame and span no gap; a few dozen for each one wanted, at most."""
    spec = model.spec
    last_s = spec.times_s[-1]
    total_s = sum(end - start for one in recordings for start, end in one.stretches)
    step_s = max(last_s / 10, total_s / (_CANDIDATES_A_WINDOW * wanted))
    ahead = steps_ahead(model) if any(one.signals for one in recordings) else {}
    windows = []
    for number, recording in enumerate(recordings):
        frame_s = 1 / recording.frame_rate
        step = max(1, round(step_s / frame_s)) * frame_s
        for stretch in recording.stretches:
            starts = np.arange(stretch[0], stretch[1] - last_s - frame_s / 4, step)
            windows += _describe(spec, ahead, recording, number, stretch, starts)
    if len(windows) < MIN_WINDOWS:
        raise InputError(
            f"{name_some(one.name for one in recordings)}: the footage holds {len(windows)} of "
            f"the model's {spec.duration_s:g} s windows, and a probe needs {MIN_WINDOWS}. "
            "Give longer or more recordings."
        )
    return windows


def steady_windows(windows: Sequence[Window], wanted: int) -> list[Window]:
    """Those with steady controls, and at least the steadiest few of each label.

    A person with a joystick holds no turn steady, and straight windows alone have no steering
    to explain.
    """
    wobble = pd.Series([window.wobble for window in windows])
    by_label = wobble.groupby(np.array([window.label for window in windows]))
    fewest = (STEADIEST_SHARE * by_label.transform("size")).clip(lower=wanted / by_label.ngroups)
    steady = (wobble <= STEADY_SPREAD) | (by_label.rank(method="first") <= np.ceil(fewest))
    return [window for window, kept in zip(windows, steady, strict=True) if kept]


def scattered(windows: Sequence[Window], rng: np.random.Generator) -> list[Window]:
    """Order windows so that any first few are spread over time."""
    places = (np.arange(len(windows)) * _GOLDEN + rng.random()) % 1
    return [windows[index] for index in np.argsort(places).tolist()]


def balanced(windows: Sequence[Window]) -> list[Window]:
    """Deal the labels out in turn, each in its own order, so that any first few share them out.

    The directions take turns, and within each the speeds do.
    """
    table = pd.DataFrame({"label": [window.label for window in windows]}, dtype=str)
    table["turn"] = table.groupby("label").cumcount()
    directions = np.array([window.label.partition(",")[0] for window in windows])
    turn = table.groupby(directions)["turn"].rank(method="first")
    return [windows[index] for index in np.argsort(turn.to_numpy(), kind="stable")]


def _describe(
    spec: InputSpec,
    ahead: Mapping[str, np.ndarray],
    recording: Recording,
    number: int,
    stretch: tuple[float, float],
    starts: Floats,
) -> list[Window]:
    now_s, rate = spec.times_s[-1], frame_rate_for(spec, recording.frame_rate)
    moments_s = {name: now_s + steps / rate for name, steps in ahead.items()}
    end_s = max(2 * now_s, _LEAST_STEADY_S, *(moments[-1] for moments in moments_s.values()))
    whole = np.linspace(0, end_s, _CONTROL_SAMPLES)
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
        future[name] = signal.at(starts[:, None] + moments_s.get(name, now_s)).mean(axis=1), spread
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
