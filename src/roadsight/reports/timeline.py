"""A drive's load over time, as bars that need no script to be seen or printed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from roadsight.core.model import Floats
from roadsight.scoring.summary import BANDS, band_numbers, is_standing

KINDS = ["unscored", "standing", *(band.name.replace(" ", "-") for band in BANDS)]
"""How a window is coloured, in rising order of what must not be hidden."""
WIDTH, HEIGHT = 1000, 100
_MOST_BARS = 500
_UNSCORED_HEIGHT = 2.5
_TICKS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200]


def kind_numbers(scores: pd.DataFrame) -> np.ndarray:
    bands = band_numbers(scores["percentile"])
    return np.where(bands < 0, 0, np.where(is_standing(scores), 1, bands + 2))


@dataclass(frozen=True)
class Axis:
    """The range of loads that all timelines share."""

    low: float
    top: float

    @classmethod
    def around(cls, loads: pd.Series, quantiles: Floats) -> Axis:
        low, top = np.fmin(quantiles[1], loads.min()), np.fmax(quantiles[99], loads.max())
        span = top - low or 1.0
        return cls(low - 0.1 * span, top + 0.1 * span)

    def height(self, load: Any) -> Any:
        return HEIGHT * (load - self.low) / (self.top - self.low)

    def ticks(self) -> list[float]:
        power = 10 ** np.floor(np.log10((self.top - self.low) / 5))
        step = next(n * power for n in (1, 2, 5, 10) if (self.top - self.low) / n / power <= 5.5)
        return (np.arange(np.ceil(self.low / step), self.top / step) * step + 0.0).tolist()


def timeline_bars(rows: pd.DataFrame) -> pd.DataFrame:
    """The highest window of each bar, with the bar's `kind`, `from_s` and `until_s`."""
    step = -(-len(rows) // _MOST_BARS)
    rows = rows.assign(kind=kind_numbers(rows), bar=np.arange(len(rows)) // step)
    ranked = rows.sort_values(["bar", "kind", "load"], ascending=[True, False, False])
    begins = rows["start_s"].to_numpy()[::step]
    ends = [*begins[1:], rows["end_s"].max()]
    return ranked.drop_duplicates("bar").assign(from_s=begins, until_s=ends)


def bar_paths(bars: pd.DataFrame, axis: Axis) -> dict[str, str]:
    """An SVG path for each class of bar."""
    scale = WIDTH / bars["until_s"].iloc[-1]
    gap = 1.5 if len(bars) <= 120 else 0
    paths: dict[str, str] = {}
    for bar in bars.itertuples():
        name = KINDS[bar.kind] + " unfamiliar" * (bar.status == "unfamiliar")
        height = axis.height(bar.load) if bar.kind else _UNSCORED_HEIGHT
        left, right = bar.from_s * scale, bar.until_s * scale
        shape = f"M{left:.1f},{HEIGHT}v-{height:.1f}H{max(right - gap, left):.1f}V{HEIGHT}z"
        paths[name] = paths.get(name, "") + shape
    return paths


def time_ticks(duration_s: float) -> list[float]:
    step = next((tick for tick in _TICKS_S if duration_s / tick <= 6), duration_s // 14400 * 3600)
    return np.arange(0, 0.95 * duration_s, step).tolist()
