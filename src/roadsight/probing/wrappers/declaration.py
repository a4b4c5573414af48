"""The few lines that say how a network takes video and what it returns."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from roadsight.core.errors import InputError
from roadsight.core.model import Floats, InputSpec
from roadsight.core.running import window_shape

WINDOW_AXES = "NTSHWC"
MAX_WINDOW_BYTES = 2**30
MAX_FRAMES = 1024
_MOMENT_S = 0.05
"""How long a window of one frame lasts, if no rate is given."""

Count = Annotated[int, Field(gt=0, description="a whole number above zero")]
Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, lt=1)]
Ends = Annotated[list[float], Field(min_length=2, max_length=2)]
Side = Literal["top", "bottom", "left", "right"]

_LUMA = np.array([0.299, 0.587, 0.114])
# OpenCV's RGB2YUV, with which PilotNet's pictures are usually made.
_YUV = np.stack([_LUMA, 0.492 * ([0, 0, 1] - _LUMA), 0.877 * ([1, 0, 0] - _LUMA)], 1)


class Declaration(BaseModel):
    """A network's input and outputs.

    It reads `frames` pictures at `frame_rate`, or one at each of `times_s`. `layout` orders the
    axes N (batch), T (time), S (stereo camera), C (colour), H and W. Brackets merge axes, and T
    or S may be left out when there is only one. Pixels arrive as `(value / 255 - mean) / std`.
    `outputs` lists names that share the returned values equally, or gives each name its count.

    `crop` takes shares of the picture off its sides, and `height` and `width` are the size of what
    is left. An output in `bins` is a score for each of evenly spaced values, and the best one wins.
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
    yuv: bool = Field(False, description="true or false")
    grey: bool = Field(False, description="true or false")
    crop: dict[Side, Share] = Field(
        {},
        description="shares of the picture to take off its top, bottom, left or right: 60 rows "
        "of 160 are { top = 0.375 }",
    )
    bins: dict[str, Ends] = Field(
        {}, description="the values of an output's first and last bins, as in { steer = [-1, 1] }"
    )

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
        if self.bgr + self.yuv + self.grey > 1:
            raise ValueError("only one of bgr, yuv and grey can be true")
        if math.prod(window_shape(self.spec)) > MAX_WINDOW_BYTES:
            raise ValueError(f"one window is over the limit of {MAX_WINDOW_BYTES >> 30} GB")
        if not self.names or not all(self.names) or len(set(self.names)) < len(self.names):
            raise ValueError(f"outputs is {self.outputs!r}; it must hold different names")
        if unknown := sorted(set(self.bins) - set(self.names)):
            raise ValueError(f"bins names {', '.join(unknown)}, which is not one of the outputs")
        for name in ("mean", "std"):
            if np.size(value := getattr(self, name)) not in (1, self._sizes["C"]):
                raise ValueError(f"{name} is {value!r}; give one number, or one for each colour")
        _ = self._groups
        return self

    @cached_property
    def spec(self) -> InputSpec:
        times = _moments(self.frames, self.frame_rate, self.times_s)
        last_s = 1 / self.frame_rate if self.frame_rate else min(np.diff(times), default=_MOMENT_S)
        return InputSpec(
            times_s=times,
            duration_s=times[-1] + float(last_s),
            height=self._rows[0],
            width=self._columns[0],
            cameras=self.cameras,
        )

    @cached_property
    def _rows(self) -> tuple[int, slice]:
        return _uncropped(self.height, self.crop.get("top", 0), self.crop.get("bottom", 0))

    @cached_property
    def _columns(self) -> tuple[int, slice]:
        return _uncropped(self.width, self.crop.get("left", 0), self.crop.get("right", 0))

    def pictures(self, windows: Any, as_floats: Callable[[Any], Any]) -> Any:
        """Crop an array or a tensor of windows, and change its colours, still from 0 to 255."""
        pixels = windows[..., self._rows[1], self._columns[1], :]
        if self.yuv:
            return (as_floats(pixels) @ as_floats(_YUV) + as_floats([0, 128, 128])).clip(0, 255)
        if self.grey:
            return as_floats(pixels) @ as_floats(_LUMA[:, None])
        return pixels[..., [2, 1, 0]] if self.bgr else pixels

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
        colours = self._sizes["C"]
        shape = [colours if axis == "C" else 1 for axis in self._axes]
        return np.broadcast_to(np.array(value, np.float32), colours).reshape(shape)

    @property
    def _sizes(self) -> dict[str, int]:
        frames, colours = len(self.spec.times_s), 1 if self.grey else 3
        return {"T": frames, "S": self.cameras, "H": self.height, "W": self.width, "C": colours}

    @cached_property
    def _groups(self) -> list[str]:
        return _axis_groups(self.layout, self._sizes)

    @property
    def _axes(self) -> str:
        named = "".join(self._groups)
        return named + "".join(axis for axis in "TSC" if axis not in named)

    @property
    def axis_order(self) -> list[int]:
        """How to transpose windows before scaling them by `gain` and `offset`."""
        return [WINDOW_AXES.index(axis) for axis in self._axes]

    def shape(self, batch: int) -> tuple[int, ...]:
        sizes = {**self._sizes, "N": batch}
        return tuple(math.prod(sizes[axis] for axis in group) for group in self._groups)

    def choose_outputs(self, returned: Sequence[str]) -> list[str]:
        """Of a network's named outputs, those to read, in the order of the declared names."""
        by_name = {name.casefold(): name for name in returned} | {name: name for name in returned}
        matched = [by_name.get(name) or by_name.get(name.casefold()) for name in self.names]
        others = [name for name in returned if name not in matched]
        if None in matched and matched.count(None) != len(others):
            return list(returned)
        return [name or others.pop(0) for name in matched]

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
        named = dict(zip(self.names, shares, strict=True))
        for name, (first, last) in self.bins.items():
            scores = named[name]
            best = np.linspace(first, last, scores.shape[1])[scores.argmax(axis=1, keepdims=True)]
            named[name] = np.where(np.isnan(scores).any(axis=1, keepdims=True), np.nan, best)
        return {name: one[:, 0] if one.shape[1] == 1 else one for name, one in named.items()}


def _uncropped(kept: int, before: float, after: float) -> tuple[int, slice]:
    """The length of a side that the crop leaves `kept` pixels of, and where those lie."""
    if before + after > 0.99:
        raise ValueError("crop leaves nothing of the picture")
    whole = round(kept / (1 - before - after))
    first = min(round(whole * before), whole - kept)
    return whole, slice(first, first + kept)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(one) for key, one in value.items()}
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
