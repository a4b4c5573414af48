"""A cheap recording for the driving networks' tests."""

import cv2
import numpy as np

from roadsight.recordings.base import Frame, Recording, Signal

SIZE = (40, 48)


class ToyDrive(Recording):
    """A bright bar points where the car steers. Throttle climbs steadily, so it tells the time."""

    CLIMB = 0.01
    frame_rate = 20.0
    size = SIZE

    def __init__(self, seconds, *, cameras=2, gap_s=None, damaged_s=None, throttle=None, seed=0):
        self.name, self.duration_s, self.cameras, self._seed = "toy", seconds, cameras, seed
        self._gap_s, self._damaged_s, self._throttle = gap_s, damaged_s, throttle

    @property
    def stretches(self):
        edges = [0.0, *(self._gap_s or ()), self.duration_s]
        return list(zip(edges[::2], edges[1::2], strict=True))

    @property
    def signals(self):
        times_s = np.arange(0, self.duration_s, 0.05)
        throttle = self.CLIMB * times_s if self._throttle is None else 0 * times_s + self._throttle
        return {"steer": Signal(times_s, np.sin(times_s)), "throttle": Signal(times_s, throttle)}

    def frames_at(self, times_s, size=None):
        for time_s in times_s:
            random = np.random.default_rng([self._seed, round(time_s * 20)])
            views = random.integers(0, 40, (self.cameras, *SIZE, 3), np.uint8)
            ends = 24, 24 + round(20 * np.sin(time_s))
            views[:, 8:24, min(ends) : max(ends)] = 250
            pixels = np.stack([cv2.resize(view, (size or SIZE)[::-1]) for view in views])
            yield Frame(time_s, pixels, damaged=round(time_s, 3) == self._damaged_s)
