"""Opening any kind of model that the probes and occlusion maps accept."""

import os
from pathlib import Path

from roadsight.core import defaults
from roadsight.core.errors import InputError
from roadsight.core.model import VideoModel
from roadsight.core.model_files import model_file_kind
from roadsight.core.storage import PathLike
from roadsight.probing.wrappers.check import check_model
from roadsight.probing.wrappers.files import open_onnx_model, open_python_model

_PICKLE_SUFFIXES = {".pt", ".pth", ".pt2", ".pkl", ".pickle", ".ckpt", ".bin", ".joblib"}


def open_model(model: PathLike | VideoModel, *, device: str = defaults.DEVICE) -> VideoModel:
    """Open `demo`, `starter`, a saved model, a `.py` or `.onnx` file, or pass on a `VideoModel`.

    A user's own model is tried on a test pattern first.
    """
    if isinstance(model, VideoModel):
        own = model
    elif not isinstance(model, str | os.PathLike):
        raise InputError(
            f"a {type(model).__name__} is not a video model. Wrap a PyTorch module in "
            "roadsight.TorchModel, which declares its input."
        )
    elif (suffix := Path(model).suffix.lower()) == ".py":
        own = open_python_model(Path(model))
    elif suffix in (".onnx", ".toml"):
        own = open_onnx_model(Path(model), device)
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
    return type(getattr(model, "network", model)).__name__


def _open_saved(model: PathLike, device: str) -> VideoModel:
    try:
        kind = model_file_kind(model)
    except InputError:
        if Path(model).suffix.lower() in _PICKLE_SUFFIXES and Path(model).is_file():
            raise InputError(
                f"{model}: a checkpoint can hold code, so roadsight does not open it. Load it in "
                "a .py file that sets `model = roadsight.TorchModel(...)`, and name that file."
            ) from None
        raise
    if kind == "driver":
        from roadsight.driver.model import DriverModel

        return DriverModel.load(model, device=device)
    from roadsight.load.model import LoadModel

    return LoadModel.load(model, device=device)
