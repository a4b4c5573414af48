"""Extractors by name."""

import importlib
import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from roadsight.core.errors import InputError
from roadsight.core.storage import PathLike
from roadsight.features.base import Extractor

_BUILT_IN = {
    "scene": ("scene.versions", "open_scene"),
    "c3d": ("c3d", "C3D"),
    "detections": ("detections", "DetectionBank"),
    "timm": ("backbone", "Backbone"),
}
_registered: dict[str, Callable[..., Extractor]] = {}


def register_extractor(name: str, factory: Callable[..., Extractor]) -> None:
    """Let saved models find a user's own extractor.

    Args:
        name: the `name` in its config.
        factory: is called with the config's other fields, and with `device` if it takes one.
    """
    if name in _BUILT_IN:
        raise InputError(f"{name!r} is the name of built-in features; choose another.")
    _registered[name] = factory


def build_extractor(config: Mapping[str, Any], *, device: str = "auto") -> Extractor:
    """Rebuild an extractor from its `config`."""
    options = dict(config)
    name = options.pop("name")
    factory = _factory(name)
    if "device" in inspect.signature(factory).parameters:
        options["device"] = device
    return factory(**options)


def choose_extractor(
    features: str | Extractor, *, weights: PathLike | None = None, device: str = "auto"
) -> Extractor:
    """Build what a user names, as `NAME` or `NAME:setting=value,...`, or pass on an extractor."""
    [extractor] = choose_extractors([features], weights=weights, device=device).values()
    return extractor


def choose_extractors(
    wanted: Sequence[str | Extractor], *, weights: PathLike | None = None, device: str = "auto"
) -> dict[str, Extractor]:
    """Build several, each under a distinct title. `weights` are for C3D, or else a timm network."""
    configs = {text: _parse(text) for text in wanted if isinstance(text, str)}
    if weights is not None:
        names = {config["name"] for config in configs.values()}
        if not names & {"c3d", "timm"}:
            raise InputError(f"{weights}: only c3d and timm features take a weights file.")
        for config in configs.values():
            if config["name"] == ("c3d" if "c3d" in names else "timm"):
                config["weights"] = weights
    chosen: dict[str, Extractor] = {}
    for features in wanted:
        if isinstance(features, Extractor):
            name = features.config["name"]
            chosen[f"{name} {len(chosen) + 1}" if name in chosen else name] = features
        elif isinstance(features, str):
            try:
                chosen[features] = build_extractor(configs[features], device=device)
            except TypeError as error:
                raise InputError(
                    f"features {features!r}: a setting is unusable ({error})."
                ) from error
        else:
            raise InputError(f"features must be a name or a roadsight.Extractor, not {features!r}.")
    return chosen


def _factory(name: str) -> Callable[..., Extractor]:
    if name in _registered:
        return _registered[name]
    if name not in _BUILT_IN:
        raise InputError(
            f"there are no features named {name!r}. If they are your own, call "
            "roadsight.register_extractor in Python before opening the model."
        )
    module, attribute = _BUILT_IN[name]
    return getattr(importlib.import_module(f"roadsight.features.{module}"), attribute)


def _parse(text: str) -> dict[str, Any]:
    name, _, settings = text.strip().removeprefix("timm:").partition(":")
    known = name in _BUILT_IN.keys() - {"timm"} or name in _registered
    config: dict[str, Any] = {"name": name} if known else {"name": "timm", "model": name}
    parameters = inspect.signature(_factory(config["name"])).parameters
    for setting in filter(None, settings.split(",")):
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise InputError(f"features {text!r}: write each setting as name=value.")
        if key not in parameters:
            raise InputError(f"{name} has no setting {key!r}; it has {', '.join(parameters)}.")
        try:
            config[key] = json.loads(value)
        except ValueError:
            config[key] = value
    return config
