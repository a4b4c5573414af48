"""A driving network as an ONNX file, and the part that runs it on a Donkeycar."""

import contextlib
import copy
import json
import logging
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch

from roadsight.core.errors import InputError, RoadsightError
from roadsight.core.storage import write_bytes
from roadsight.driver.model import DriverModel
from roadsight.driver.schooling import Schooling
from roadsight.driver.settings import PART_FILE, STEPS
from roadsight.outputs.record import publish
from roadsight.recordings.base import CONTROLS

_LAYOUT = "N(TSC)HW"


class _NamedOutputs(torch.nn.Module):
    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, frames: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return self.network(frames).split(STEPS, 1)


def export_onnx(model: DriverModel, path: Path) -> None:
    """Write the graph once it matches PyTorch, and a TOML file that declares its input."""
    if path.suffix.lower() != ".onnx":
        raise InputError(f"{path}: the file's name must end in .onnx.")
    beside = path.with_suffix(".toml")
    spec = model.spec
    declaration = {
        "frames": len(spec.times_s),
        "frame_rate": model.frame_rate,
        "cameras": spec.cameras,
        "height": spec.height,
        "width": spec.width,
        "layout": _LAYOUT,
        "mean": 0.5,
        "outputs": CONTROLS,
    }
    lines = [f"{key} = {json.dumps(value)}\n" for key, value in declaration.items()]
    if beside.exists():
        # An earlier export differs only in the numbers before the layout.
        earlier = beside.read_text("utf-8", "replace").splitlines(keepends=True)
        if len(earlier) != len(lines) or earlier[-3:] != lines[-3:]:
            raise InputError(
                f"{beside}: the network's description would replace this; write elsewhere."
            )
    shape = (2, len(spec.times_s), spec.cameras, *spec.size, 3)
    example = model.prepare(np.random.default_rng(0).integers(0, 256, shape, np.uint8))
    example = example.cpu().contiguous()
    module = _NamedOutputs(copy.deepcopy(model.network).cpu()).eval()
    with _quiet_exporter():
        program = torch.onnx.export(
            module,
            (example,),
            input_names=["frames"],
            output_names=list(CONTROLS),
            dynamic_shapes=[{0: torch.export.Dim("batch")}],
            verbose=False,
        )
    assert program is not None
    graph = program.model_proto
    for node in graph.graph.node:
        del node.metadata_props[:]  # stack traces, with this machine's paths
    about = {"frame_rate": str(model.frame_rate), "cameras": str(spec.cameras)}
    onnx.helper.set_model_props(graph, about | Schooling.of(model).as_metadata())
    data = graph.SerializeToString()
    session = onnxruntime.InferenceSession(data, providers=["CPUExecutionProvider"])
    exported = np.hstack(session.run(None, {"frames": example.numpy()}))
    expected = torch.hstack(module(example)).detach().numpy()
    if not np.allclose(exported, expected, atol=1e-3 * np.abs(expected).max()):
        raise RoadsightError(
            f"{path}: not written, because the exported graph gives other results."
        )
    write_bytes(path, data)
    write_bytes(beside, "".join(lines).encode())


def write_donkeycar_part(folder: Path) -> None:
    source = Path(__file__).with_name("donkeycar_part.py").read_bytes()
    publish(folder, "driver export", {PART_FILE: source})


@contextlib.contextmanager
def _quiet_exporter() -> Iterator[None]:
    """The exporter reports its own deprecations, which a user can do nothing about."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
