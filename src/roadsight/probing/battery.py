"""Running every condition on each chosen window, one window at a time."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from roadsight.core.errors import InputError
from roadsight.core.model import Floats, Pixels, VideoModel
from roadsight.core.progress import progress
from roadsight.core.running import batch_size, mean_outputs, window_shape
from roadsight.probing.conditions import UNCHANGED, Condition
from roadsight.probing.fits import terms
from roadsight.probing.footage import Footage, read_footage
from roadsight.probing.stimuli import (
    arrange,
    changed_clips,
    draw_shuffle,
    interpolated_motion_px,
    real_clip,
)
from roadsight.probing.windows import MIN_WINDOWS, Window
from roadsight.recordings.base import Recording

SAMPLE_WINDOWS = 24
_SAMPLE_BYTES = 2**28
_TRIES_A_WINDOW = 5


@dataclass(frozen=True)
class Trial:
    window: Window
    responses: Floats
    """(condition, output); NaN where the footage does not allow the condition."""
    motion_px: float


@dataclass
class Battery:
    """Keeps each window's outputs, but of units and pixels only sums and a fixed sample."""

    model: VideoModel
    recordings: Sequence[Recording]
    conditions: Sequence[Condition]
    rng: np.random.Generator
    interpolate: bool = True
    device: str = "cpu"
    take_units: Callable[[], Floats] | None = None

    trials: list[Trial] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    needs_prediction: bool = True
    unit_sums: Floats | None = None
    """(term, condition, unit), for `fit_line`."""
    sample: list[Pixels] = field(default_factory=list)
    """Unchanged clips, drawn evenly from the windows kept."""
    example: dict[float, Pixels] = field(default_factory=dict)
    """The clips of the window that changes most, among those with the most speeds."""
    _example_merit: tuple[int, float] = (0, 0.0)

    def run(self, candidates: Sequence[Window], wanted: int) -> None:
        """Take windows from the front of `candidates` until enough are well predicted."""
        waiting = list(candidates[: _TRIES_A_WINDOW * wanted])
        with progress("Probing", min(wanted, len(waiting))) as advance:
            poorly_predicted = self._fill(waiting, wanted, advance)
            if (
                len(self.trials) < max(MIN_WINDOWS, min(wanted, len(waiting)) // 4)
                and poorly_predicted
            ):
                self.needs_prediction = False
                del self.dropped["poorly predicted"]
                self._fill(poorly_predicted, wanted, advance)
        self.trials.sort(key=lambda trial: (trial.window.recording, trial.window.start_s))

    def _fill(
        self, waiting: list[Window], wanted: int, advance: Callable[[float], None]
    ) -> list[Window]:
        """Probe windows until there are enough, and return those that were poorly predicted."""
        speeds = sorted({condition.speed for condition in self.conditions} - {0})
        tried, before, poorly_predicted = 0, len(self.trials), set()
        while tried < len(waiting) and len(self.trials) < wanted:
            # Each round reads the recordings again, so ask for as many as should be enough.
            rate = (len(self.trials) - before + 1) / (tried + 1)
            windows = waiting[tried : tried + math.ceil((wanted - len(self.trials)) / rate)]
            tried += len(windows)
            for footage in read_footage(
                self.recordings, windows, self.model.spec, speeds, interpolate=self.interpolate
            ):
                if not footage.is_sound:
                    self.dropped["damaged or black"] += 1
                elif self._probe(footage):
                    advance(1)
                else:
                    self.dropped["poorly predicted"] += 1
                    poorly_predicted.add(id(footage.window))
                if len(self.trials) == wanted:
                    break
        return [window for window in waiting if id(window) in poorly_predicted]

    def _probe(self, footage: Footage) -> bool:
        spec, window = self.model.spec, footage.window
        clips = {1.0: real_clip(footage, 1.0, spec.cameras)}
        responses = np.full((len(self.conditions), len(self.model.outputs)), np.nan)
        responses[0] = mean_outputs(self.model, clips[1.0][None])
        unchanged_units = self.take_units() if self.take_units else None
        predicted = dict(zip(self.model.outputs, responses[0], strict=True))
        if self.needs_prediction and not window.is_predicted(predicted):
            return False

        clips |= changed_clips(footage, spec.cameras, self.device)
        stereo = self.recordings[window.recording].cameras > 1
        possible = [
            index
            for index, one in enumerate(self.conditions)
            if one != UNCHANGED and (one.speed or 1) in clips and (stereo or one.stereo == "normal")
        ]
        shuffle = draw_shuffle(len(spec.times_s), self.rng)
        step = batch_size(spec, self.device)
        batch = np.empty((min(step, len(possible)), *window_shape(spec)), np.uint8)
        for at in range(0, len(possible), step):
            indices = possible[at : at + step]
            for stimulus, index in zip(batch, indices, strict=False):
                arrange(clips, self.conditions[index], shuffle, stimulus)
            responses[indices] = mean_outputs(self.model, batch[: len(indices)])
        if not np.isfinite(responses[[0, *possible]]).all():
            raise InputError(
                f"{self.recordings[window.recording].name}: the model's output is not a finite "
                f"number for the window at {window.start_s:.2f} s, or for a changed copy of it."
            )
        if self.take_units and unchanged_units is not None:
            units = (
                np.concatenate([unchanged_units, self.take_units()])
                if possible
                else unchanged_units
            )
            if self.unit_sums is None:
                self.unit_sums = np.zeros((6, len(self.conditions), units.shape[1]))
            self.unit_sums[:, [0, *possible]] += terms(units[0], units)
        self.trials.append(Trial(window, responses, interpolated_motion_px(footage)))
        self._keep_samples(clips)
        return True

    def _keep_samples(self, clips: dict[float, Pixels]) -> None:
        clip = clips[1.0]
        room = min(SAMPLE_WINDOWS, max(MIN_WINDOWS, _SAMPLE_BYTES // clip.nbytes))
        if len(self.sample) < room:
            self.sample.append(clip)
        elif (place := self.rng.integers(len(self.trials))) < room:
            self.sample[place] = clip
        change = np.abs(clip[0, 0, ::4, ::4].astype(int) - clip[-1, 0, ::4, ::4]).mean()
        if (len(clips), change) > self._example_merit:
            self.example, self._example_merit = clips, (len(clips), change)
