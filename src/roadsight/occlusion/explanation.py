"""An occlusion map of one window of a recording."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from roadsight.core.errors import InputError
from roadsight.core.model import Floats, InputSpec, VideoModel
from roadsight.occlusion.coarse import coarse_grid
from roadsight.occlusion.cuboids import Grid, cell_centres, interpolate
from roadsight.occlusion.effects import occlusion_effects
from roadsight.recordings.base import Recording
from roadsight.recordings.framing import Box, Framed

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
    seen: Box
    """The part of the picture that the model is shown. The map is zero outside it."""
    why: str = ""
    """In words, for a load model that can tell."""

    def __repr__(self) -> str:
        window = f"{self.start_s:g} to {self.start_s + self.duration_s:g} s"
        told = f"The {self.method} map of {self.output}, which is {self.value:.3g} from {window}"
        return f"{told}: {self.why}." if self.why else f"{told}."

    @cached_property
    def map(self) -> Floats:
        """(time, height, width), at the recording's rate and size, up to 30 fps and 640 pixels."""
        return self.resampled(self.shape)

    def resampled(self, shape: tuple[int, int, int]) -> Floats:
        frames, height, width = shape
        times = np.arange(frames) / frames
        rows, columns = cell_centres(height), cell_centres(width)
        heat = interpolate(self.effects, self.grid, times, rows, columns)
        heat[:, (rows < self.seen.top) | (rows > self.seen.bottom)] = 0
        heat[:, :, (columns < self.seen.left) | (columns > self.seen.right)] = 0
        return heat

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
    if recording.is_still:
        model = getattr(model, "for_photos", lambda: model)()
    window = recording.window(spec, start_s)
    used = grid if exact else coarse_grid(model, window, grid)
    value, effects = occlusion_effects(model, window, output, used)
    used, seen = _in_picture(used, recording, spec) if spec.framed else (used, Box())
    shrink = min(1, _LONGEST_SIDE / max(recording.size))
    height, width = (max(1, round(side * shrink)) for side in recording.size)
    frames = max(1, round(spec.duration_s * min(recording.frame_rate, _TOP_FRAME_RATE)))
    method = "exact" if exact else "fast"
    shape = frames, height, width
    return Explanation(output, value, method, start_s, spec.duration_s, used, effects, shape, seen)


def _in_picture(grid: Grid, recording: Recording, spec: InputSpec) -> tuple[Grid, Box]:
    """Move a grid from the model's canvas to the picture, and give the part that it shows."""
    placement = Framed(recording, spec.size).placement
    rows, columns = placement.in_picture(grid.rows, 0), placement.in_picture(grid.columns, 1)
    return replace(grid, rows=rows, columns=columns), placement.shown
