"""Opening a user's model from a Python file, or from an ONNX file and its TOML declaration."""

import contextlib
import runpy
import sys
import tomllib
import traceback
from pathlib import Path

from roadsight.core.errors import InputError
from roadsight.core.extras import require_extra
from roadsight.core.model import VideoModel
from roadsight.core.text_files import read_text

_EXAMPLE = (
    'frames = 10, frame_rate = 10, height = 94, width = 168, layout = "NCTHW", outputs = ["steer"]'
)


def open_python_model(path: Path) -> VideoModel:
    """Run the file as `python` would, and return what it calls `model`."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such model file.")
    script = path.resolve()
    sys.path.insert(0, str(script.parent))
    arguments, sys.argv = sys.argv, [str(script)]
    try:
        model = runpy.run_path(str(script), run_name=script.stem).get("model")
    except Exception as error:  # a user's code may raise anything
        if isinstance(error, ImportError) and error.name == "torch":
            require_extra(f"{path}: this model")
        steps = traceback.extract_tb(error.__traceback__)
        lines = [f", line {step.lineno}" for step in steps if step.filename == str(script)]
        raise InputError(f"{path}{''.join(lines[-1:])}: {type(error).__name__}: {error}") from error
    finally:
        sys.argv = arguments
        with contextlib.suppress(ValueError):
            sys.path.remove(str(script.parent))
    if not isinstance(model, VideoModel):
        raise InputError(
            f"{path}: the file must set `model = roadsight.TorchModel(network, {_EXAMPLE})`, "
            "with your network's own values."
        )
    return model


def open_onnx_model(path: Path, device: str) -> VideoModel:
    """Open `name.onnx` as `name.toml` declares it. `path` may be either file."""
    from roadsight.probing.wrappers.declaration import Declaration
    from roadsight.probing.wrappers.onnx_model import OnnxModel

    network = path.with_suffix(".onnx") if path.suffix.lower() == ".toml" else path
    declaration = path if path != network else path.with_suffix(".toml")
    if not network.is_file():
        raise InputError(f"{network}: there is no such model file.")
    if not declaration.is_file():
        raise InputError(
            f"{network}: declare its input in {declaration}, one setting a line, with your "
            f"network's own values: {_EXAMPLE}."
        )
    text = read_text(declaration)
    try:
        settings = tomllib.loads(text)
        Declaration.from_settings(settings)
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{declaration}: {error}") from None
    return OnnxModel(network, device=device, **settings)
