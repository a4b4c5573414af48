"""Running every condition on each chosen window, one window at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from roadsight.core.model import Floats, Pixels, VideoModel
from roadsight.core.progress import progress
from roadsight.core.running import batch_size, mean_outputs, window_shape
from roadsight.probing.conditions import UNCHANGED, Condition, arrange, draw_shuffle
from roadsight.probing.fits import terms
from roadsight.probing.footage import Footage, read_footage, real_clip
from roadsight.probing.stimuli import (
    changed_clips,
    interpolated_motion_px,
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

    tried: dict[Window, Trial | None] = field(default_factory=dict)
    """None for a window with a damaged or black frame."""
    unit_sums: Floats | None = None
    """(term, condition, unit), for `fit_line`."""
    sample: list[Pixels] = field(default_factory=list)
    """Unchanged clips, drawn evenly from the windows kept."""
    example: dict[float, Pixels] = field(default_factory=dict)
    """The clips of the window that changes most, among those with the most speeds."""
    _kept: int = 0
    _example_merit: tuple[int, float] = (0, 0.0)

    @property
    def trials(self) -> list[Trial]:
        """In order of time."""
        kept = filter(None, self.tried.values())
        return sorted(kept, key=lambda trial: (trial.window.recording, trial.window.start_s))

    def run(self, candidates: Sequence[Window], wanted: int, label: str) -> list[Window]:
        """Probe the first sound windows of `candidates`, and return them. None is probed twice."""
        speeds = sorted({condition.speed for condition in self.conditions} - {0})
        with progress(label, min(wanted, len(candidates))) as advance:

            def probe_all(windows: Sequence[Window]) -> list[Window]:
                new = [window for window in windows if window not in self.tried]
                advance(len(windows) - len(new))
                for footage in read_footage(
                    self.recordings, new, self.model.spec, speeds, interpolate=self.interpolate
                ):
                    self.tried[footage.window] = self._probe(footage) if footage.is_sound else None
                    advance(footage.is_sound)
                return [window for window in windows if self.tried[window]]

            kept: list[Window] = []
            waiting = list(candidates[: _TRIES_A_WINDOW * wanted])
            while waiting and (missing := wanted - len(kept)):
                kept += probe_all(waiting[:missing])
                del waiting[:missing]
        return kept

    def _probe(self, footage: Footage) -> Trial:
        spec, window = self.model.spec, footage.window
        clips = {1.0: real_clip(footage, 1.0, spec.cameras)}
        responses = np.full((len(self.conditions), len(self.model.outputs)), np.nan)
        responses[0] = mean_outputs(self.model, clips[1.0][None])
        unchanged_units = self.take_units() if self.take_units else None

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
        footage.require_finite(responses[[0, *possible]], self.recordings)
        if self.take_units and unchanged_units is not None:
            units = (
                np.concatenate([unchanged_units, self.take_units()])
                if possible
                else unchanged_units
            )
            if self.unit_sums is None:
                self.unit_sums = np.zeros((6, len(self.conditions), units.shape[1]))
            self.unit_sums[:, [0, *possible]] += terms(units[0], units)
        self._keep_samples(clips)
        return Trial(window, responses, interpolated_motion_px(footage))

    def _keep_samples(self, clips: dict[float, Pixels]) -> None:
        clip = clips[1.0]
        self._kept += 1
        room = min(SAMPLE_WINDOWS, max(MIN_WINDOWS, _SAMPLE_BYTES // clip.nbytes))
        if len(self.sample) < room:
            self.sample.append(clip)
        elif (place := self.rng.integers(self._kept)) < room:
            self.sample[place] = clip
        first, last = clip[[0, -1], 0, ::4, ::4].astype(int)
        change = abs(first - last).mean()
        if (len(clips), change) > self._example_merit:
            self.example, self._example_merit = clips, (len(clips), change)
