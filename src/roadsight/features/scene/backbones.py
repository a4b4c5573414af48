"""Two ways to run the backbone. Each maps views to (view, layer, token, channel)."""

from pathlib import Path

import cv2
import numpy as np

from roadsight.core.cache import cached
from roadsight.core.extras import require_extra
from roadsight.core.model import Floats, Pixels
from roadsight.core.storage import file_digest, json_digest
from roadsight.features.hub import DINOV2, WEIGHTS, hub_file, quiet_transformers, weights_digest
from roadsight.features.scene import layout


class Int8Backbone:
    """The tuned path for CPUs. It uses the calling thread, and many threads may share it."""

    def __init__(self) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        # On x86 without VNNI the default int8 kernel overflows. The exact one is slower.
        if cpu_features() & {"SSE2", "AVX512VNNI"} == {"SSE2"}:
            options.add_session_config_entry("session.x64quantprecision", "1")
        self._session = onnxruntime.InferenceSession(
            _graph(), options, providers=["CPUExecutionProvider"]
        )

    def __call__(self, views: Pixels) -> Floats:
        # One at a time, since rounding adapts to the whole batch and would couple its views.
        return np.stack([self._session.run(None, {"pixels": view})[0] for view in views])


class TorchBackbone:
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

    def __call__(self, views: Pixels) -> Floats:
        import torch

        network = self.network
        with torch.inference_mode():
            pixels, mean, spread = (
                torch.tensor(array, device=network.device)
                for array in (views, layout.MEAN, layout.SPREAD)
            )
            inputs = ((pixels / 255 - mean) / spread).permute(0, 3, 1, 2).to(network.dtype)
            tokens, layers = network.embeddings(inputs), []
            for number, layer in enumerate(network.encoder.layer, 1):
                tokens = layer(tokens)
                if number in layout.LAYERS:
                    layers.append(network.layernorm(tokens))
            return torch.stack(layers, dim=1).float().cpu().numpy()


def cpu_features() -> set[str]:
    return {cv2.getHardwareFeatureName(one) for one in range(64) if cv2.checkHardwareSupport(one)}


def _graph() -> bytes:
    def build() -> bytes:
        from safetensors.numpy import load_file

        from roadsight.features.scene.graph import build_graph

        return build_graph(load_file(hub_file(DINOV2, WEIGHTS)), layout.fitted_constants())

    sources = [layout.CONSTANTS_PATH, Path(layout.__file__), Path(__file__).with_name("graph.py")]
    key = json_digest([weights_digest(DINOV2), *map(file_digest, sources)])
    return cached(f"graphs/scene-{key[:16]}", build)
