"""Extractors by name."""

import importlib
from collections.abc import Mapping
from typing import Any

from roadsight.errors import InputError
from roadsight.features.base import Extractor

_BUILT_IN = {
    "scene": ("scene.extractor", "Scene"),
    "c3d": ("c3d", "C3D"),
    "detections": ("detections", "DetectionBank"),
    "timm": ("backbone", "Backbone"),
}


def build_extractor(config: Mapping[str, Any], *, device: str = "auto") -> Extractor:
    """Rebuild an extractor from its `config`."""
    options = dict(config)
    name = options.pop("name")
    if name not in _BUILT_IN:
        raise InputError(f"there are no features named {name!r}; use {', '.join(_BUILT_IN)}.")
    module, attribute = _BUILT_IN[name]
    kind = getattr(importlib.import_module(f"roadsight.features.{module}"), attribute)
    return kind(**options, device=device)
