"""Straight lines fitted from running sums, so that no samples need be kept."""

from typing import NamedTuple

import numpy as np

from roadsight.core.model import Floats

_FLAT = 1e-5
"""A spread below this share of the mean is rounding error."""


class Line(NamedTuple):
    """How changed responses follow unchanged ones. Where those do not vary, only `size` is set."""

    slope: Floats
    r: Floats
    spread: Floats
    """The standard deviation of the changed responses over that of the unchanged."""
    shift: Floats
    """The change in the mean, in standard deviations of the unchanged."""
    size: Floats
    """The root mean square of the changed responses over that of the unchanged."""


def terms(unchanged: Floats, changed: Floats) -> Floats:
    """What `fit_line` needs summed over samples, on a new first axis."""
    x, y = np.broadcast_arrays(np.asarray(unchanged, float), np.asarray(changed, float))
    return np.stack([np.ones_like(x), x, y, x * x, y * y, x * y])


def fit_line(sums: Floats) -> Line:
    with np.errstate(divide="ignore", invalid="ignore"):
        _, x, y, xx, yy, xy = sums / sums[0]
        x_variance, y_variance = xx - x * x, np.maximum(yy - y * y, 0)
        x_variance = np.where(x_variance > (_FLAT * x) ** 2, x_variance, np.nan)
        slope = (xy - x * y) / x_variance
        spread = np.sqrt(y_variance / x_variance)
        r = np.where(spread < _FLAT, 0.0, np.clip(slope / spread, -1, 1))
        return Line(slope, r, spread, (y - x) / np.sqrt(x_variance), np.sqrt(yy / xx))
