"""How well a model predicts a log, and the two sets of windows that it is probed on.

The paper keeps steady windows that the network predicts well. That choice can flatter a model and
can change a verdict, so a second set ignores both, and the model's accuracy is measured apart.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from roadsight.core.model import VideoModel
from roadsight.core.progress import tracked
from roadsight.core.running import mean_outputs
from roadsight.driver.controls import controls_of
from roadsight.driver.metrics import LEARNED_R2, is_constant
from roadsight.driver.schooling import Schooling, checksum, schooling_of
from roadsight.probing.footage import read_footage, real_clip
from roadsight.probing.windows import MIN_WINDOWS, Window, balanced, scattered, steady_windows
from roadsight.recordings.base import Recording

SELECTED, UNSELECTED = SETS = "selected", "unselected"
PREDICTION_ERROR = 0.5
"""The largest error of a well-predicted control, in standard deviations of its log."""
_POOL = 3
"""How many steady windows are tried for each one that is selected."""
_ACCURACY_WINDOWS, _LEAST_UNSEEN = 200, 20


@dataclass(frozen=True)
class Accuracy:
    r2: float
    windows: int
    trained_on: bool
    """Whether the score had to be taken on frames that training used."""

    @property
    def is_learned(self) -> bool:
        return self.r2 >= LEARNED_R2

    def __str__(self) -> str:
        flaw = " that it was trained on" * self.trained_on
        return f"R2 {self.r2:.2f} on {self.windows} windows{flaw}"


@dataclass
class Selection:
    orders: dict[str, list[Window]]
    """Each set's candidates, to be taken from the front."""
    accuracy: dict[str, Accuracy] = field(default_factory=dict)
    poorly_predicted: set[Window] = field(default_factory=set)

    @property
    def judged_by(self) -> list[str]:
        """A control that the model cannot predict is right only by chance, and selects nothing."""
        return [name for name, one in self.accuracy.items() if one.is_learned]


def select(
    model: VideoModel,
    recordings: Sequence[Recording],
    found: Sequence[Window],
    wanted: int,
    rng: np.random.Generator,
) -> Selection:
    everywhere = scattered(found, rng)
    logged = [window for window in everywhere if window.future and np.isfinite(window.wobble)]
    if len(logged) < MIN_WINDOWS:
        return Selection({UNSELECTED: balanced(everywhere)})
    survey = _Survey(model, recordings)
    selection = Selection({}, survey.accuracy(logged))
    steady = balanced(steady_windows(logged, wanted))
    if controls := selection.judged_by:
        errors = survey.errors(steady[: _POOL * wanted], controls)
        selection.poorly_predicted = {one for one in errors if errors[one] > PREDICTION_ERROR}
        # Within each label the good ones come first, so a label is never dropped for being hard.
        best = sorted(errors, key=lambda window: max(errors[window], PREDICTION_ERROR))
        steady = balanced(best)
    selection.orders = {SELECTED: steady, UNSELECTED: balanced(scattered(found, rng))}
    return selection


class _Survey:
    """The model's outputs for unchanged windows."""

    def __init__(self, model: VideoModel, recordings: Sequence[Recording]) -> None:
        self._model, self._recordings = model, recordings

    def accuracy(self, windows: Sequence[Window]) -> dict[str, Accuracy]:
        """On the first windows that training did not use, or on any if it used nearly all."""
        if not controls_of(self._model):
            return {}
        schooling = schooling_of(self._model)
        outputs: dict[Window, Mapping[str, float]] = {}
        for first in range(0, len(windows), _ACCURACY_WINDOWS):
            outputs |= self._predict(windows[first : first + _ACCURACY_WINDOWS], schooling)
            if len(outputs) >= _ACCURACY_WINDOWS / 2:
                break
        trained_on = False
        if schooling and len(outputs) < _LEAST_UNSEEN:
            with_seen = self._predict(windows[:_ACCURACY_WINDOWS])
            outputs, trained_on = with_seen, len(with_seen) > len(outputs)
        accuracy = {}
        for name in controls_of(self._model):
            pairs = [
                (outputs[one][name], one.future[name][0]) for one in outputs if name in one.future
            ]
            predicted, truth = np.reshape(pairs, (-1, 2)).T
            if len(truth) >= MIN_WINDOWS and not is_constant(truth):
                r2 = 1 - np.mean((predicted - truth) ** 2) / truth.var()
                accuracy[name] = Accuracy(float(r2), len(truth), trained_on)
        return accuracy

    def errors(self, windows: Sequence[Window], controls: Sequence[str]) -> dict[Window, float]:
        """Each sound window's worst error, in standard deviations of its log."""
        outputs = self._predict(windows)
        return {
            window: max(
                (
                    abs(outputs[window][name] - truth) / spread
                    for name, (truth, spread) in window.future.items()
                    if name in controls
                ),
                default=0.0,
            )
            for window in windows
            if window in outputs
        }

    def _predict(
        self, windows: Sequence[Window], leave_out: Schooling | None = None
    ) -> dict[Window, Mapping[str, float]]:
        model, outputs = self._model, {}
        read = read_footage(self._recordings, windows, model.spec, [1.0], interpolate=False)
        for footage in tracked("Comparing with the log", read, len(windows)):
            clip = real_clip(footage, 1.0, model.spec.cameras)
            if footage.is_sound and not (leave_out and leave_out.has_seen(map(checksum, clip))):
                values = mean_outputs(model, clip[None])
                footage.require_finite(values, self._recordings)
                outputs[footage.window] = dict(zip(model.outputs, values[0], strict=True))
        return dict(outputs)
