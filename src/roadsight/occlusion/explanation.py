"""An occlusion map of one window of a recording."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from roadsight.core.errors import InputError
from roadsight.core.model import Floats, InputSpec, VideoModel
from roadsight.occlusion.coarse import coarse_grid
from roadsight.occlusion.cuboids import Grid, cell_centres, interpolate
from roadsight.occlusion.effects import occlusion_effects
from roadsight.recordings.base import Recording

_LONGEST_SIDE = 640
_TOP_FRAME_RATE = 30


@dataclass(frozen=True, repr=False)
class Explanation:
    """Positive values mark regions whose hiding lowers the output."""

    output: str
    value: float
    """The output with nothing hidden."""
    method: str
    """`exact` or `fast`."""
    start_s: float
    duration_s: float
    grid: Grid
    effects: Floats
    """What was measured, by the grid's (time, row, column)."""
    shape: tuple[int, int, int]

    def __repr__(self) -> str:
        window = f"{self.start_s:g} to {self.start_s + self.duration_s:g} s"
        return f"The {self.method} map of {self.output}, which is {self.value:.3g} from {window}."

    @cached_property
    def map(self) -> Floats:
        """(time, height, width), at the recording's rate and size, up to 30 fps and 640 pixels."""
        return self.resampled(self.shape)

    def resampled(self, shape: tuple[int, int, int]) -> Floats:
        frames, height, width = shape
        times = np.arange(frames) / frames
        return interpolate(
            self.effects, self.grid, times, cell_centres(height), cell_centres(width)
        )

    def frame_times_s(self, frames: int) -> Floats:
        return self.start_s + np.arange(frames) / frames * self.duration_s


def window_start_s(recording: Recording, spec: InputSpec, at_s: float) -> float:
    if not 0 <= at_s <= recording.duration_s:
        raise InputError(
            f"{recording.name}: {at_s:g} s is outside the video; "
            f"choose from 0 to {recording.duration_s:g} s."
        )
    return max(0.0, min(at_s, recording.duration_s - spec.duration_s))


def explain_window(
    model: VideoModel,
    recording: Recording,
    at_s: float,
    grid: Grid,
    *,
    exact: bool,
    output: str | None = None,
) -> Explanation:
    """Explain the window that starts at `at_s`, or the last one if that would overrun the end."""
    spec, output = model.spec, output or model.outputs[0]
    if output not in model.outputs:
        raise InputError(f"the model has no output {output!r}; it has {', '.join(model.outputs)}.")
    start_s = window_start_s(recording, spec, at_s)
    used = grid if exact else coarse_grid(model, grid)
    value, effects = occlusion_effects(model, recording.window(spec, start_s), output, used)
    shrink = min(1, _LONGEST_SIDE / max(recording.size))
    height, width = (max(1, round(side * shrink)) for side in recording.size)
    frames = max(1, round(spec.duration_s * min(recording.frame_rate, _TOP_FRAME_RATE)))
    method = "exact" if exact else "fast"
    return Explanation(
        output, value, method, start_s, spec.duration_s, used, effects, (frames, height, width)
    )
