"""How much attention a road demands, and what a driving network sees."""

import importlib
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that importing roadsight and `--help` stay instant.
_HOMES = {
    "DriverModel": "driver.model",
    "Extractor": "features.base",
    "FrameExtractor": "features.frames",
    "InputError": "errors",
    "InputSpec": "model",
    "LoadModel": "load.model",
    "OnnxModel": "inspection.wrappers.onnx_model",
    "RoadsightError": "errors",
    "RoadsightWarning": "errors",
    "Study": "api.study",
    "TorchModel": "inspection.wrappers.torch_model",
    "VideoModel": "model",
    "clips": "api.clips",
    "compare": "api.evaluation",
    "demo": "api.demo",
    "evaluate": "api.evaluation",
    "evaluate_driver": "api.driver",
    "explain": "api.explain",
    "export_driver": "api.driver",
    "extract_features": "api.features",
    "predict_driver": "api.driver",
    "probe": "api.probe",
    "rate": "api.rate",
    "register_extractor": "features.registry",
    "score": "api.score",
    "simulate": "api.simulate",
    "train": "api.train",
    "train_driver": "api.driver",
    "watch": "api.watch",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'roadsight' has no attribute {name!r}")
    return getattr(importlib.import_module(f"roadsight.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
