"""Every place where a clip could start, and which of them are still free."""

import numpy as np
import pandas as pd

from roadsight.curation.sequences import CLIP_S

# At 110 km/h two passes then line up to within 4 m.
STEP_S = 0.25
STEPS_PER_CLIP = round(CLIP_S / STEP_S)


class Candidates:
    """Clips at every step of each sequence, numbered in order."""

    def __init__(self, sequences: pd.DataFrame) -> None:
        room = (sequences["end_s"] - sequences["start_s"] - CLIP_S).to_numpy(float)
        counts = (room / STEP_S + 1e-4).astype(int) + 1
        self.sequences = sequences
        self._ends = np.cumsum(counts)
        self._firsts = self._ends - counts
        self.sequence = np.repeat(np.arange(len(sequences)), counts)
        self.step = np.arange(counts.sum()) - self._firsts[self.sequence]
        self.start_s = self.column("start_s") + self.step * STEP_S
        self.free = np.ones(len(self.sequence), bool)

    def column(self, name: str) -> np.ndarray:
        """Each candidate's value of a column of its sequence."""
        return self.sequences[name].to_numpy()[self.sequence]

    def take(self, clip: int) -> None:
        """Choose a clip, which rules out all that overlap it."""
        sequence = self.sequence[clip]
        first = max(clip - STEPS_PER_CLIP + 1, self._firsts[sequence])
        self.free[first : min(clip + STEPS_PER_CLIP, self._ends[sequence])] = False
