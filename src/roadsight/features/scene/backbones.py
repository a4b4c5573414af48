"""Two ways to run the backbone."""

import threading
from abc import ABC, abstractmethod
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from roadsight.core.cache import cached
from roadsight.core.extras import require_extra
from roadsight.core.model import Floats, Pixels
from roadsight.core.storage import file_digest, json_digest
from roadsight.features.hub import DINOV2, WEIGHTS, hub_file, quiet_transformers, weights_digest
from roadsight.features.scene import layout


class Backbone(ABC):
    def __call__(
        self, view: Pixels, seen: np.ndarray | None = None, layers: tuple[int, ...] = layout.LAYERS
    ) -> Floats:
        """Return (layer, class token + patches, channel). Patches not `seen` are left out, as 0."""
        count = int(np.prod(layout.grid_of(view)))
        kept = np.arange(count) if seen is None else np.flatnonzero(seen)
        tokens = self._run(view, kept, layers)
        if len(kept) == count:
            return tokens
        whole = np.zeros((len(layers), 1 + count, layout.CHANNELS), np.float32)
        whole[:, np.r_[0, 1 + kept]] = tokens
        return whole

    @abstractmethod
    def _run(self, view: Pixels, kept: np.ndarray, layers: tuple[int, ...]) -> Floats: ...


class Int8Backbone(Backbone):
    """The tuned path for CPUs. It uses the calling thread, and many threads may share it."""

    def __init__(self) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        self._options = onnxruntime.SessionOptions()
        self._options.intra_op_num_threads = 1
        self._options.log_severity_level = 3
        # On x86 without VNNI the default int8 kernel overflows. The exact one is slower.
        if cpu_features() & {"SSE2", "AVX512VNNI"} == {"SSE2"}:
            self._options.add_session_config_entry("session.x64quantprecision", "1")
        self._sessions: dict[tuple[int, ...], Any] = {}
        self._loading = threading.Lock()

    def _run(self, view: Pixels, kept: np.ndarray, layers: tuple[int, ...]) -> Floats:
        import onnxruntime

        with self._loading:
            if layers not in self._sessions:
                self._sessions[layers] = onnxruntime.InferenceSession(
                    _graph(layers), self._options, providers=["CPUExecutionProvider"]
                )
        rows, columns = grid = layout.grid_of(view)
        squares = view.reshape(rows, layout.PATCH, columns, -1).swapaxes(1, 2)
        first = sum(height * width for height, width in layout.GRIDS[: layout.GRIDS.index(grid)])
        inputs = {
            "patches": squares.reshape(1, rows * columns, -1)[:, kept],
            "places": first + kept,
        }
        return self._sessions[layers].run(None, inputs)[0]


@cache
def int8_backbone() -> Int8Backbone:
    """The one that scoring and blurring share."""
    return Int8Backbone()


class TorchBackbone(Backbone):
    """The model as `transformers` runs it: the plain path, and in half precision the GPU's."""

    def __init__(self, device: str, *, half: bool) -> None:
        require_extra("the float backbone", "torch", "transformers")
        import torch
        from transformers import Dinov2Model

        hub_file(DINOV2, "config.json")
        folder = hub_file(DINOV2, WEIGHTS).parent
        with quiet_transformers():
            network = Dinov2Model.from_pretrained(folder, use_safetensors=True)
        self.network = network.eval().to(device, torch.float16 if half else torch.float32)

    def _run(self, view: Pixels, kept: np.ndarray, layers: tuple[int, ...]) -> Floats:
        import torch

        network = self.network
        with torch.inference_mode():
            pixels, mean, spread = (
                torch.tensor(array, device=network.device)
                for array in (view[None], layout.MEAN, layout.SPREAD)
            )
            inputs = ((pixels / 255 - mean) / spread).permute(0, 3, 1, 2).to(network.dtype)
            tokens, outputs = network.embeddings(inputs)[:, np.r_[0, 1 + kept]], []
            for number, layer in enumerate(network.encoder.layer[: max(layers)], 1):
                tokens = layer(tokens)
                if number in layers:
                    outputs.append(network.layernorm(tokens))
            return torch.cat(outputs).float().cpu().numpy()


def cpu_features() -> set[str]:
    return {cv2.getHardwareFeatureName(one) for one in range(64) if cv2.checkHardwareSupport(one)}


def _graph(layers: tuple[int, ...]) -> bytes:
    def build() -> bytes:
        from safetensors.numpy import load_file

        from roadsight.features.scene.graph import build_graph

        weights = load_file(hub_file(DINOV2, WEIGHTS))
        return build_graph(weights, layout.fitted_constants(), layers)

    sources = [layout.CONSTANTS_PATH, Path(layout.__file__), Path(__file__).with_name("graph.py")]
    key = json_digest([weights_digest(DINOV2), layers, *map(file_digest, sources)])
    return cached(f"graphs/scene-{key[:16]}", build)
