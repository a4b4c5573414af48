"""The few lines that say how a network takes video and what it returns."""

import inspect
import math
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

import numpy as np

from roadsight.errors import InputError
from roadsight.model import Floats, InputSpec

WINDOW_AXES = "NTSHWC"
MAX_WINDOW_BYTES = 2**30
MAX_FRAMES = 1024


class Declaration:
    """A network's input and outputs.

    It reads `frames` pictures at `frame_rate`, or one at each of `times_s`. `layout` orders the
    axes N (batch), T (time), S (stereo camera), C (colour), H and W. Brackets merge axes, and T
    or S may be left out when there is only one. Pixels arrive as `(value / 255 - mean) / std`.
    `outputs` lists names that share the returned values equally, or gives each name its count.
    """

    def __init__(
        self,
        *,
        height: int,
        width: int,
        layout: str,
        outputs: str | Sequence[str] | Mapping[str, int],
        frames: int | None = None,
        frame_rate: float | None = None,
        times_s: Sequence[float] | None = None,
        cameras: int = 1,
        mean: float | Sequence[float] = 0.0,
        std: float | Sequence[float] = 1.0,
        bgr: bool = False,
    ) -> None:
        times = _moments(frames, frame_rate, times_s)
        if cameras not in (1, 2):
            raise InputError(f"cameras is {cameras!r}; it must be 1 or 2.")
        self.spec = InputSpec(
            times_s=times,
            duration_s=times[-1] + (1 / frame_rate if frame_rate else 0.0),
            height=_count("height", height),
            width=_count("width", width),
            cameras=int(cameras),
        )
        self._sizes = {"T": len(times), "S": int(cameras), "H": height, "W": width, "C": 3}
        if math.prod(self._sizes.values()) > MAX_WINDOW_BYTES:
            raise InputError(f"one window is over the limit of {MAX_WINDOW_BYTES >> 30} GB.")
        self._groups = _axis_groups(layout, self._sizes)
        self.outputs, self._counts = _output_names(outputs)
        if not isinstance(bgr, bool):
            raise InputError(f"bgr is {bgr!r}; it must be true or false.")
        spread = _per_colour("std", std)
        if (spread <= 0).any():
            raise InputError(f"std is {std!r}; it must be above zero.")
        colour_shape = [3 if axis == "C" else 1 for axis in self._axes]
        self.gain = (1 / (255 * spread)).reshape(colour_shape)
        self.offset = (-_per_colour("mean", mean) / spread).reshape(colour_shape)
        self.bgr = bgr

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "Declaration":
        """Build one from a user's keywords, naming any that is unknown or missing."""
        known = inspect.signature(cls).parameters
        faults = [f"{key!r} is not a setting" for key in settings if key not in known]
        faults += [
            f"{key} is missing"
            for key, parameter in known.items()
            if parameter.default is parameter.empty and key not in settings
        ]
        if faults:
            raise InputError(f"{'; '.join(faults)}. The settings are {', '.join(known)}.")
        return cls(**settings)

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
        total, names = values.shape[1], len(self.outputs)
        one_each = [part.shape[1] for part in parts] if len(parts) == names else None
        counts = self._counts or one_each or [total // names] * names
        if sum(counts) != total:
            raise InputError(
                f"the network returns {total} values a window, which do not fit the outputs "
                f"{', '.join(self.outputs)}. Give each output its count."
            )
        shares = np.split(values, np.cumsum(counts)[:-1], axis=1)
        return {
            name: share[:, 0] if share.shape[1] == 1 else share
            for name, share in zip(self.outputs, shares, strict=True)
        }


def _count(name: str, value: Any) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or value < 1:
        raise InputError(f"{name} is {value!r}; it must be a whole number above zero.")
    return int(value)


def _numbers(name: str, value: Any) -> list[float]:
    listed = list(value) if isinstance(value, Sequence | np.ndarray) else [value]
    if not listed or not all(isinstance(one, Real) and math.isfinite(one) for one in listed):
        raise InputError(f"{name} is {value!r}; it must hold numbers.")
    return [float(one) for one in listed]


def _per_colour(name: str, value: Any) -> Floats:
    numbers = _numbers(name, value)
    if len(numbers) not in (1, 3):
        raise InputError(f"{name} is {value!r}; give one number, or one for each colour.")
    return np.broadcast_to(np.array(numbers, np.float32), 3)


def _moments(frames: Any, frame_rate: Any, times_s: Any) -> tuple[float, ...]:
    if times_s is not None and frames is None and frame_rate is None:
        times = _numbers("times_s", times_s)
        if times[0] < 0 or any(early >= late for early, late in pairwise(times)):
            raise InputError(f"times_s is {times_s!r}; it must rise, from zero or later.")
        return tuple(times)
    if times_s is None and frames == 1 and frame_rate is None:
        return (0.0,)
    if times_s is not None or frames is None or frame_rate is None:
        raise InputError("give either frames and frame_rate, or times_s.")
    if not isinstance(frame_rate, Real) or not 0 < float(frame_rate) < math.inf:
        raise InputError(f"frame_rate is {frame_rate!r}; it must be a number above zero.")
    if _count("frames", frames) > MAX_FRAMES:
        raise InputError(f"frames is {frames}; the limit is {MAX_FRAMES}.")
    return tuple(index / float(frame_rate) for index in range(frames))


def _axis_groups(layout: Any, sizes: Mapping[str, int]) -> list[str]:
    text = re.sub(r"[\s,]", "", str(layout).upper())
    groups = [group.strip("()") for group in re.findall(r"\(\w+\)|\w", text)]
    named = "".join(groups)
    needed = "N" + "".join(axis for axis in "TSCHW" if sizes[axis] > 1 or axis in "HW")
    well_formed = re.fullmatch(r"(\([NTSCHW]+\)|[NTSCHW])+", text)
    if not well_formed or len(set(named)) < len(named) or not set(needed) <= set(named):
        raise InputError(
            f"layout {layout!r} must name each of {', '.join(needed)} once, as in NCTHW or "
            "N(TSC)HW (N batch, T time, S stereo camera, C colour, H height, W width)."
        )
    return groups


def _output_names(outputs: Any) -> tuple[tuple[str, ...], list[int] | None]:
    several = isinstance(outputs, Sequence | Mapping) and not isinstance(outputs, str)
    names = tuple(outputs) if several else (outputs,)
    named = all(isinstance(name, str) and name for name in names)
    if not names or not named or len(set(names)) < len(names):
        raise InputError(f"outputs is {outputs!r}; it must hold one or more different names.")
    if isinstance(outputs, Mapping):
        return names, [_count(f"the count of {name}", outputs[name]) for name in names]
    return names, None
