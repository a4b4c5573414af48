"""What a user chooses about a driving network. The command line imports this, so it stays light."""

import math
from dataclasses import dataclass

from roadsight.core.arguments import require_choice
from roadsight.core.defaults import NETWORK, SEED
from roadsight.core.errors import InputError

FRAMES = {"squeezenet": 10, "early": 2}
STEPS = 10
PAPER_SIZE = (94, 168)
LEAST_SIDE, MOST_SIDE = 40, 512
PART_FILE = "roadsight_pilot.py"
DRIVEN_MINUTES = 2.0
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
    size: tuple[int, int] = PAPER_SIZE
    seed: int = SEED

    def __post_init__(self) -> None:
        for name in ("minutes", "epochs", "frame_rate"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"{name} must be a number above zero, not {value}.")
        for name, side in zip(("height", "width"), self.size, strict=True):
            if not (isinstance(side, int) and LEAST_SIDE <= side <= MOST_SIDE):
                raise InputError(f"{name} must be {LEAST_SIDE} to {MOST_SIDE} pixels, not {side}.")
        require_choice("network", self.network, FRAMES)

    def share_done(self, seconds: float, epochs: float) -> float:
        """How far along a run is, by whichever limit it will meet first."""
        minutes = self.minutes or (math.inf if self.epochs else USUAL_MINUTES)
        return max(seconds / (60 * minutes), epochs / (self.epochs or MOST_EPOCHS))
