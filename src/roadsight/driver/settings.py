"""What a user chooses about a training run."""

import math
from dataclasses import dataclass

from roadsight.core.arguments import require_choice
from roadsight.core.defaults import NETWORK, SEED
from roadsight.core.errors import InputError

FRAMES = {"squeezenet": 10, "early": 2}
STEPS = 10
USUAL_MINUTES = 8.0
MOST_EPOCHS = 20.0
"""More passes than this over a log only teach the network that log by heart."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    minutes: float | None = None
    epochs: float | None = None
    network: str = NETWORK
    mono: bool = False
    mirror: bool = True
    frame_rate: float | None = None
    seed: int = SEED

    def __post_init__(self) -> None:
        for name in ("minutes", "epochs", "frame_rate"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"{name} must be a number above zero, not {value}.")
        require_choice("network", self.network, FRAMES)

    def share_done(self, seconds: float, epochs: float) -> float:
        """How far along a run is, by whichever limit it will meet first."""
        minutes = self.minutes or (math.inf if self.epochs else USUAL_MINUTES)
        return max(seconds / (60 * minutes), epochs / (self.epochs or MOST_EPOCHS))
