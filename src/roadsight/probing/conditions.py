"""The changes made to each window: speed, frame order and stereo."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roadsight.core.errors import InputError
from roadsight.core.model import InputSpec, Pixels

SLOWEST, FASTEST, MAX_SPEEDS = 0.05, 20.0, 12
_CAMERAS = {"normal": (0, 1), "swapped": (1, 0), "removed": (0, 0)}


class Condition(NamedTuple):
    speed: float = 1.0
    order: str = "natural"
    stereo: str = "normal"

    def __str__(self) -> str:
        if self.speed == 0:
            return {"frozen": "frozen, middle frame"}.get(
                self.order, self.order.replace("_", ", ") + " frame"
            )
        parts = [f"{self.speed:g}x speed"] if self.speed != 1 else []
        parts += [self.order] if self.order != "natural" else []
        parts += [f"stereo {self.stereo}"] if self.stereo != "normal" else []
        return ", ".join(parts) or "unchanged"


UNCHANGED = Condition()
REVERSED, SHUFFLED = Condition(order="reversed"), Condition(order="shuffled")
SWAPPED, REMOVED = Condition(stereo="swapped"), Condition(stereo="removed")
SLOWER, FASTER = Condition(0.5), Condition(2.0)
FROZEN, FROZEN_NEWEST = Condition(0.0, "frozen"), Condition(0.0, "frozen_last")
# A model that reads one frame is reproduced only by freezing a frame near that one.
ALL_FROZEN = (FROZEN, Condition(0.0, "frozen_first"), FROZEN_NEWEST)


def plan_conditions(spec: InputSpec, speeds: Sequence[float]) -> tuple[list[Condition], list[str]]:
    """Return the conditions that suit a model, the unchanged one first, and why others do not."""
    if len(speeds) > MAX_SPEEDS:
        raise InputError(f"{len(speeds)} speeds were given; the limit is {MAX_SPEEDS}.")
    for speed in speeds:
        if not SLOWEST <= speed <= FASTEST:
            raise InputError(f"speed {speed:g} is outside the range {SLOWEST:g} to {FASTEST:g}.")
    frames = len(spec.times_s)
    changes, skipped = [UNCHANGED], []
    if frames == 1:
        skipped.append("Speed, frame order and frozen frames: the model reads one frame.")
        speeds = []
    elif frames <= 3:
        skipped.append(f"Shuffled order: {frames} frames are too few to lose their direction.")
        changes += [REVERSED]
    else:
        changes += [REVERSED, SHUFFLED]
    if spec.cameras == 1:
        skipped.append("Stereo: the model reads one camera.")
    else:
        changes += [SWAPPED, REMOVED]
    every_speed = [1.0, *sorted({float(speed) for speed in speeds} - {1.0})]
    conditions = [change._replace(speed=speed) for speed in every_speed for change in changes]
    # Of two frames, the middle one is the last.
    frozen = ALL_FROZEN[: min(frames, 3)] if frames > 1 else ()
    return [*conditions, *frozen], skipped


def nearest_speeds(conditions: Sequence[Condition]) -> list[Condition]:
    """The plain speed changes nearest to half and to double, where there are any."""
    plain = [one for one in conditions if one == Condition(one.speed)]
    sides = [
        ([c for c in plain if c.speed < 1], SLOWER),
        ([c for c in plain if c.speed > 1], FASTER),
    ]
    return [min(side, key=lambda one: abs(one.speed - aim.speed)) for side, aim in sides if side]


def draw_shuffle(frames: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """A random order, drawn again while it leans forwards or backwards."""
    while True:
        order = rng.permutation(frames)
        if frames <= 3 or abs(np.corrcoef(order, np.arange(frames))[0, 1]) < 0.25:
            return order


def arrange(
    clips: Mapping[float, Pixels], condition: Condition, shuffle: NDArray[np.intp], out: Pixels
) -> None:
    """Write one stimulus into `out`. Removing stereo gives both cameras the left picture."""
    clip = clips[condition.speed or 1.0]
    frames = len(clip)
    order = {
        "natural": range(frames),
        "reversed": range(frames - 1, -1, -1),
        "shuffled": shuffle.tolist(),
        "frozen": [frames // 2] * frames,
        "frozen_first": [0] * frames,
        "frozen_last": [frames - 1] * frames,
    }[condition.order]
    for place, frame in enumerate(order):
        for camera in range(clip.shape[1]):
            out[place, camera] = clip[frame, _CAMERAS[condition.stereo][camera]]
