"""What the driving worlds share: a limit on length, and smooth random courses."""

import numpy as np

from roadsight.core.errors import InputError
from roadsight.core.model import Floats
from roadsight.simulator.textures import Random

LONGEST_S = 10 * 3600


def require_length(seconds: float) -> None:
    if not 0 < seconds <= LONGEST_S:
        raise InputError(
            f"a simulated drive lasts more than 0 and at most {LONGEST_S // 60} minutes, "
            f"not {seconds / 60:g}."
        )


def wander(random: Random, places: Floats, shortest: float, waves: int = 16) -> Floats:
    """A smooth signal between -1 and 1, of waves that are one to five times `shortest` long."""
    periods = shortest * 5 ** ((np.arange(waves) + random.random(waves)) / waves)
    total = np.zeros_like(places)
    for period in periods:
        total += np.sin(2 * np.pi * (places / period + random.random()))
    return np.tanh(0.7 * total / np.sqrt(waves / 2))


def integral(rate: Floats, steps_per_unit: float) -> Floats:
    return np.append(0, np.cumsum(rate[1:] + rate[:-1])) / (2 * steps_per_unit)
