"""Opening a user's model from a Python file, or from a graph file and its TOML declaration."""

import contextlib
import runpy
import sys
import tomllib
import traceback
from pathlib import Path
from typing import Any

from roadsight.core.errors import InputError
from roadsight.core.extras import require_extra
from roadsight.core.model import VideoModel
from roadsight.core.running import in_one_line
from roadsight.core.text_files import read_text
from roadsight.probing.wrappers.declaration import Declaration

GRAPH_SUFFIXES = (".onnx", ".tflite")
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
        raise InputError(f"{path}{''.join(lines[-1:])}: {in_one_line(error)}") from error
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


def open_graph_model(path: Path, device: str) -> VideoModel:
    """Open `name.onnx` or `name.tflite` as `name.toml` declares it. `path` may be any of them."""
    network, declaration = path, path.with_suffix(".toml")
    if path.suffix.lower() == ".toml":
        beside = [path.with_suffix(suffix) for suffix in GRAPH_SUFFIXES]
        network, declaration = next(filter(Path.is_file, beside), beside[0]), path
    if not network.is_file():
        raise InputError(f"{network}: there is no such model file.")
    if network.suffix.lower() == ".tflite":
        from roadsight.probing.wrappers.tflite_model import TfliteGraph, TfliteModel

        graph = TfliteGraph(network)
        return TfliteModel(graph, _declared(network, declaration, graph.donkeycar_settings()))
    from roadsight.probing.wrappers.onnx_model import OnnxModel

    settings = _declared(network, declaration, {}).model_dump(exclude_unset=True)
    return OnnxModel(network, device=device, **settings)


def _declared(network: Path, declaration: Path, known: dict[str, Any]) -> Declaration:
    """The file's settings, over those that are `known` from the network itself."""
    if not (known or declaration.is_file()):
        raise InputError(
            f"{network}: declare its input in {declaration}, one setting a line, with your "
            f"network's own values: {_EXAMPLE}."
        )
    text = read_text(declaration) if declaration.is_file() else ""
    try:
        own = tomllib.loads(text)
        if isinstance(own.get("bins"), dict):
            own["bins"] = known.get("bins", {}) | own["bins"]
        return Declaration.from_settings(known | own)
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{declaration if text else network}: {error}") from None
