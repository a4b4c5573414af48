"""Opening any kind of model for the commands that take any."""

import os
from pathlib import Path

from roadsight.core import defaults
from roadsight.core.errors import InputError
from roadsight.core.model import VideoModel
from roadsight.core.model_files import model_file_kind
from roadsight.core.storage import PathLike
from roadsight.driver.model import DriverModel
from roadsight.probing.wrappers.check import check_model
from roadsight.probing.wrappers.files import GRAPH_SUFFIXES, open_graph_model, open_python_model


def open_model(model: PathLike | VideoModel, *, device: str = defaults.DEVICE) -> VideoModel:
    """Open a built-in or saved model, a `.py`, `.onnx` or `.tflite` file, or pass on a model.

    A user's own model is tried on a test pattern first.
    """
    if isinstance(model, DriverModel):
        return model if device == "auto" else model.to(device)
    if isinstance(model, VideoModel):
        own = model
    elif not isinstance(model, str | os.PathLike):
        raise InputError(
            f"a {type(model).__name__} is not a video model. Wrap a PyTorch module in "
            "roadsight.TorchModel, which declares its input."
        )
    elif (suffix := Path(model).suffix.lower()) == ".py":
        own = open_python_model(Path(model))
    elif suffix in (*GRAPH_SUFFIXES, ".toml"):
        own = open_graph_model(Path(model), device)
    else:
        return _open_saved(model, device)
    if device != "auto" and hasattr(own, "move_to"):
        own.move_to(device)
    check_model(own, model_name(model))
    return own


def model_name(model: PathLike | VideoModel) -> str:
    """What to call the model in a message or a report."""
    if isinstance(model, str | os.PathLike):
        return Path(model).name
    if isinstance(model, DriverModel):
        return model.architecture
    return type(getattr(model, "network", model)).__name__


def _open_saved(model: PathLike, device: str) -> VideoModel:
    if model_file_kind(model) == "driver":
        return DriverModel.load(model, device=device)
    from roadsight.load.model import LoadModel

    return LoadModel.load(model, device=device)
