"""Saying in words what a window shows: the car's motion, tags, and why its load is high."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from roadsight.core.model import Floats
from roadsight.core.model_files import open_model_file
from roadsight.features.base import Extractor
from roadsight.features.scene.extractor import Scene

DESCRIBER_PATH = Path(__file__).with_name("describer.safetensors")
DESCRIBER_KIND = "describer"

_THINGS = {
    "pedestrians": "pedestrians",
    "riders": "riders",
    "close_vehicle": "a close vehicle",
    "crossing_vehicle": "a crossing vehicle",
    "junction": "a junction",
    "turning": "a turn",
    "dense_traffic": "dense traffic",
    "narrow_road": "a narrow road",
    "roadworks": "roadworks",
    "event": "sudden movement ahead",
}
_CONDITIONS = {
    "night": "at night",
    "poor_visibility": "in poor visibility",
    "motorway": "on a motorway",
}
_MOST_THINGS = 3
# As shares of the ratings' SD.
_LEAST_EFFECT, _LEAST_EVENT_EFFECT = 0.02, 0.3


class Description(NamedTuple):
    motion: str
    tags: list[str]


class Describer:
    """Linear heads on the `scene` features, fitted by tools/fit_starter.py."""

    def __init__(self, tags: list[str], arrays: dict[str, np.ndarray]) -> None:
        self.tags = tags
        self._arrays = {name: array.astype(np.float32) for name, array in arrays.items()}
        names = Scene.names_of_features()
        self._column = {name: at for at, name in enumerate(names)}
        self._events = np.char.startswith(names, "events_")

    def describe(self, features: Floats) -> Description:
        arrays = self._arrays
        z = ((features - arrays["centre"]) * arrays["inverse_scale"]).clip(-5, 5)
        standing, moving, *found = np.einsum("kf,f->k", arrays["weights"], z) + arrays["bias"] > 0
        motion = "standing" if standing else "moving" if moving else "creeping"
        return Description(motion, [tag for tag, one in zip(self.tags, found, strict=True) if one])

    def why(
        self, features: Floats, tags: list[str], predict: Callable[[Floats], Floats], sd: float
    ) -> str:
        """Name what raises the load, by how far it falls when the features are moved as if that
        were absent."""
        without = [features - self._arrays["shifts"][self.tags.index(tag)] for tag in tags]
        uneventful = np.where(self._events, self._arrays["centre"], features)
        load, *lower = predict(np.stack([features, *without, uneventful]))
        effects = dict(zip([*tags, "event"], (load - np.array(lower)) / sd, strict=True))
        least = dict.fromkeys(tags, _LEAST_EFFECT) | {"event": _LEAST_EVENT_EFFECT}
        ranked = sorted(effects, key=lambda name: -effects[name])
        return phrase([name for name in ranked if effects[name] > least[name]])

    def wrong_view(self, features: Floats) -> str:
        """Driving forwards, the scenery spreads out to both sides and the road comes closer."""
        least, most, approach, slide, yaw = (
            features[self._column[f"pace_{name}"]]
            for name in ("least_spread", "most_spread", "road_approach", "road_slide", "yaw")
        )
        if least + most < -3 and most < 0:
            return "the camera seems to face backwards"
        if slide > 3.8 and least + most < 2 and approach < 1.5 and yaw > 0.05:
            return "the camera seems to face sideways"
        return ""


def phrase(causes: list[str]) -> str:
    things = [_THINGS[name] for name in causes if name in _THINGS][:_MOST_THINGS]
    conditions = " and ".join(_CONDITIONS[name] for name in causes if name in _CONDITIONS)
    if not things:
        return conditions and f"driving {conditions}"
    listed = " and ".join(filter(None, [", ".join(things[:-1]), things[-1]]))
    return ", ".join(filter(None, [listed, conditions]))


def describer_for(extractor: Extractor) -> Describer | None:
    """Any model on the present `scene` features has one."""
    return _shipped() if type(extractor) is Scene else None


@cache
def _shipped() -> Describer:
    details, arrays = open_model_file(DESCRIBER_PATH, kind=DESCRIBER_KIND, newest_version=1)
    return Describer(details["tags"], arrays)
