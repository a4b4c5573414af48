"""A strip of frames above the same frames with their occlusion map."""

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure

from roadsight.core.model import Floats, Pixels
from roadsight.reports.heat import BLUE, ORANGE, WHITE

_COLUMNS = 5
_FAINTEST = 0.15


def strongest_frames(heat: Floats) -> np.ndarray:
    """Frames spread over the window, leaving out the times at which the model reads nothing."""
    strength = np.abs(heat).max(axis=(1, 2))
    visible = np.flatnonzero(strength >= _FAINTEST * strength.max())
    parts = np.array_split(visible, min(_COLUMNS, len(visible)))
    return np.array([part[len(part) // 2] for part in parts])


def strip_figure(
    frames: Pixels, tinted: Pixels, times_s: Floats, *, limit: float, title: str, output: str
) -> Figure:
    count = len(frames)
    height = min(3 * frames.shape[1] / frames.shape[2], 5)
    figure = Figure(figsize=(3 * max(count, 3), 2 * height + 2), layout="constrained")
    axes = figure.subplots(2, count, squeeze=False)
    for at, (above, below) in enumerate(axes.T):
        above.set_title(f"{times_s[at]:.2f} s")
        for axis, picture in ((above, frames[at]), (below, tinted[at])):
            axis.imshow(picture)
            axis.set_axis_off()
    colours = LinearSegmentedColormap.from_list("heat", np.array([BLUE, WHITE, ORANGE]) / 255)
    scale = ScalarMappable(Normalize(-limit, limit), colours)
    legend = figure.colorbar(scale, ax=axes, location="bottom", shrink=0.4, aspect=40)
    legend.set_label(
        f"Blue: hiding it raises {output}.   Orange: hiding it lowers {output}.", parse_math=False
    )
    figure.suptitle(title, parse_math=False)
    return figure
