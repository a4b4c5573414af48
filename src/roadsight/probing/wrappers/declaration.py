"""The few lines that say how a network takes video and what it returns."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from roadsight.core.errors import InputError
from roadsight.core.model import Floats, InputSpec

WINDOW_AXES = "NTSHWC"
MAX_WINDOW_BYTES = 2**30
MAX_FRAMES = 1024

Count = Annotated[int, Field(gt=0, description="a whole number above zero")]
Positive = Annotated[float, Field(gt=0)]


class Declaration(BaseModel):
    """A network's input and outputs.

    It reads `frames` pictures at `frame_rate`, or one at each of `times_s`. `layout` orders the
    axes N (batch), T (time), S (stereo camera), C (colour), H and W. Brackets merge axes, and T
    or S may be left out when there is only one. Pixels arrive as `(value / 255 - mean) / std`.
    `outputs` lists names that share the returned values equally, or gives each name its count.
    """

    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, allow_inf_nan=False)

    height: Count
    width: Count
    layout: str = Field(description="text, such as NCTHW")
    outputs: str | list[str] | dict[str, Count] = Field(description="names, or names with counts")
    frames: Count | None = Field(None, le=MAX_FRAMES, description=f"from 1 to {MAX_FRAMES}")
    frame_rate: Positive | None = Field(None, description="a number above zero")
    times_s: list[float] | None = Field(None, min_length=1, description="a list of seconds")
    cameras: Literal[1, 2] = Field(1, description="1 or 2")
    mean: float | list[float] = Field(0.0, description="one number, or one for each colour")
    std: Positive | list[Positive] = Field(1.0, description="above zero")
    bgr: bool = Field(False, description="true or false")

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        """Build one from a user's keywords, naming every fault at once."""
        try:
            return cls(**{key: _plain(value) for key, value in settings.items()})
        except ValidationError as error:
            faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
            lines = dict.fromkeys(_in_words(fault, settings) for fault in faults)
            raise InputError(f"{'; '.join(lines)}.") from None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if math.prod(self._sizes.values()) > MAX_WINDOW_BYTES:
            raise ValueError(f"one window is over the limit of {MAX_WINDOW_BYTES >> 30} GB")
        if not self.names or not all(self.names) or len(set(self.names)) < len(self.names):
            raise ValueError(f"outputs is {self.outputs!r}; it must hold different names")
        for name in ("mean", "std"):
            if np.size(value := getattr(self, name)) not in (1, 3):
                raise ValueError(f"{name} is {value!r}; give one number, or one for each colour")
        _ = self._groups
        return self

    @cached_property
    def spec(self) -> InputSpec:
        times = _moments(self.frames, self.frame_rate, self.times_s)
        return InputSpec(
            times_s=times,
            duration_s=times[-1] + (1 / self.frame_rate if self.frame_rate else 0.0),
            height=self.height,
            width=self.width,
            cameras=self.cameras,
        )

    @property
    def names(self) -> tuple[str, ...]:
        return (self.outputs,) if isinstance(self.outputs, str) else tuple(self.outputs)

    @property
    def gain(self) -> Floats:
        return 1 / (255 * self._by_colour(self.std))

    @property
    def offset(self) -> Floats:
        return -self._by_colour(self.mean) / self._by_colour(self.std)

    def _by_colour(self, value: float | list[float]) -> Floats:
        shape = [3 if axis == "C" else 1 for axis in self._axes]
        return np.broadcast_to(np.array(value, np.float32), 3).reshape(shape)

    @property
    def _sizes(self) -> dict[str, int]:
        frames = len(self.spec.times_s)
        return {"T": frames, "S": self.cameras, "H": self.height, "W": self.width, "C": 3}

    @cached_property
    def _groups(self) -> list[str]:
        return _axis_groups(self.layout, self._sizes)

    @property
    def _axes(self) -> str:
        named = "".join(self._groups)
        return named + "".join(axis for axis in "TS" if axis not in named)

    @property
    def axis_order(self) -> list[int]:
        """How to transpose windows before scaling them by `gain` and `offset`."""
        return [WINDOW_AXES.index(axis) for axis in self._axes]

    def shape(self, batch: int) -> tuple[int, ...]:
        sizes = {**self._sizes, "N": batch}
        return tuple(math.prod(sizes[axis] for axis in group) for group in self._groups)

    def name_outputs(self, returned: Sequence[Floats], batch: int) -> dict[str, Floats]:
        """Share out what the network returned, taken in order, among the declared names."""
        if not returned or any(
            part.size % batch or (batch > 1 and part.shape[:1] != (batch,)) for part in returned
        ):
            shapes = ", ".join(str(part.shape) for part in returned)
            raise InputError(f"the network returned {shapes} for a batch of {batch} windows.")
        parts = [part.reshape(batch, -1) for part in returned]
        values = np.concatenate(parts, axis=1)
        total, names = values.shape[1], len(self.names)
        one_each = [part.shape[1] for part in parts] if len(parts) == names else None
        declared = list(self.outputs.values()) if isinstance(self.outputs, dict) else None
        counts = declared or one_each or [total // names] * names
        if sum(counts) != total:
            raise InputError(
                f"the network returns {total} values a window, which do not fit the outputs "
                f"{', '.join(self.names)}. Give each output its count."
            )
        shares = np.split(values, np.cumsum(counts)[:-1], axis=1)
        return {
            name: share[:, 0] if share.shape[1] == 1 else share
            for name, share in zip(self.names, shares, strict=True)
        }


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return list(map(_plain, value)) if isinstance(value, list | tuple | range) else value


def _in_words(fault: Mapping[str, Any], settings: Mapping[str, Any]) -> str:
    if not fault["loc"]:
        return str(fault["ctx"]["error"])
    key, known = fault["loc"][0], Declaration.model_fields
    if key not in known:
        return f"{key!r} is not a setting"
    if key not in settings:
        return f"{key} is missing"
    return f"{key} is {settings[key]!r}; it must be {known[key].description}"


def _moments(
    frames: int | None, rate: float | None, times: list[float] | None
) -> tuple[float, ...]:
    if times and not (frames or rate):
        if times[0] < 0 or any(early >= late for early, late in pairwise(times)):
            raise ValueError(f"times_s is {times!r}; it must rise, from zero or later")
        return tuple(times)
    if times or not frames or not (rate or frames == 1):
        raise ValueError("give either frames and frame_rate, or times_s")
    return tuple(index / (rate or 1) for index in range(frames))


def _axis_groups(layout: str, sizes: Mapping[str, int]) -> list[str]:
    text = re.sub(r"[\s,]", "", layout.upper())
    groups = [group.strip("()") for group in re.findall(r"\(\w+\)|\w", text)]
    named = "".join(groups)
    needed = "N" + "".join(axis for axis in "TSCHW" if sizes[axis] > 1 or axis in "HW")
    well_formed = re.fullmatch(r"(\([NTSCHW]+\)|[NTSCHW])+", text)
    if not well_formed or len(set(named)) < len(named) or not set(needed) <= set(named):
        raise ValueError(
            f"layout {layout!r} must name each of {', '.join(needed)} once, as in NCTHW or "
            "N(TSC)HW (N batch, T time, S stereo camera, C colour, H height, W width)"
        )
    return groups
