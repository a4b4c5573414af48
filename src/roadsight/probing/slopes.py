"""Each condition's slope against the unchanged clip, with an interval."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

from roadsight.core.model import Floats
from roadsight.probing.conditions import Condition
from roadsight.probing.fits import fit_line, terms

COLUMNS = ["output", "speed", "order", "stereo", "slope", "ci_low", "ci_high", "r"]
MIN_BLOCKS, MAX_BLOCKS = 3, 20
BLOCK_WINDOWS = 2
"""A block lasts at least this many times the footage that one window reads."""


def fit_slopes(
    responses: Floats,
    outputs: Sequence[str],
    conditions: Sequence[Condition],
    windows: pd.DataFrame,
    span_s: float,
) -> pd.DataFrame:
    """Fit (window, condition, output), where condition 0 is unchanged and NaN was not run.

    `windows` has each one's `recording` and `start_s`, in order of time. The table has `COLUMNS`,
    and the `spread`, `shift` and `size` of `Line`.
    """
    rows = []
    for place, output in enumerate(outputs):
        for index, condition in sorted(enumerate(conditions), key=lambda pair: pair[1].speed):
            ran = np.isfinite(responses[:, index, place])
            samples = terms(responses[ran, 0, place], responses[ran, index, place])
            blocks = time_blocks(windows[ran], span_s * max(1, condition.speed))
            line = fit_line(samples.sum(axis=1))
            slope, margin = float(line.slope), _margin(samples, blocks)
            numbers = slope, slope - margin, slope + margin, *map(float, line[1:])
            rows.append((output, *condition, *numbers))
    return pd.DataFrame(rows, columns=[*COLUMNS, "spread", "shift", "size"])


def time_blocks(windows: pd.DataFrame, span_s: float) -> NDArray[np.intp]:
    """Number runs of neighbouring windows, which share frames and so are not independent."""
    fewest = len(windows) // MAX_BLOCKS
    blocks = np.empty(len(windows), np.intp)
    block, count, source, begun_s = -1, 0, None, 0.0
    pairs = zip(windows["recording"], windows["start_s"], strict=True)
    for index, (recording, start_s) in enumerate(pairs):
        if recording != source or (count >= fewest and start_s - begun_s >= BLOCK_WINDOWS * span_s):
            block, count, source, begun_s = block + 1, 0, recording, start_s
        blocks[index] = block
        count += 1
    return blocks


def _margin(samples: Floats, blocks: NDArray[np.intp]) -> float:
    """Half of a 95% interval, from a jackknife that leaves out one block at a time."""
    count = blocks.max() + 1
    if count < MIN_BLOCKS:
        return np.nan
    by_block = np.stack([np.bincount(blocks, term) for term in samples])
    slopes = fit_line(by_block.sum(axis=1, keepdims=True) - by_block).slope
    return float(stdtrit(count - 1, 0.975) * np.sqrt((count - 1) * slopes.var()))
