"""Finding people and vehicles with an object detector from the Hugging Face hub."""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from roadsight.core.devices import choose_device, fastest_dtype
from roadsight.core.errors import InputError
from roadsight.core.extras import require_extra
from roadsight.core.model import Floats, Pixels
from roadsight.core.storage import file_digest
from roadsight.features.hub import DETR, WEIGHTS, hub_file, quiet_transformers, weights_digest

FRAME_SIZE = (384, 672)
THRESHOLD = 0.7
CLASSES = ("vehicle", "pedestrian")
_LABELS = {"car": 0, "truck": 0, "bus": 0, "van": 0, "person": 1, "pedestrian": 1}
_FILES = ("config.json", "preprocessor_config.json", WEIGHTS)


class Detections(NamedTuple):
    classes: np.ndarray
    """Positions in `CLASSES`."""
    scores: Floats
    centres: Floats
    """Each box's x and y, from 0 to 1."""


class Detector:
    """Any `transformers` object detector, named by its hub repository or its folder.

    `quick` allows bfloat16 on a CPU, which can move a box that is near the threshold across it.
    """

    def __init__(self, name: str = DETR, *, device: str = "auto", quick: bool = False) -> None:
        require_extra(f"the detector {name}", "torch", "transformers", "timm")
        self.name = name
        self._device, self._quick = device, quick

    @cached_property
    def identity(self) -> str:
        """What a saved model knows it by. A folder's contents may change under the same name."""
        weights = Path(self.name) / WEIGHTS
        return file_digest(weights) if weights.is_file() else self.name

    @cached_property
    def sha256(self) -> str:
        return self.identity if Path(self.name).is_dir() else weights_digest(self.name)

    def detect(self, frames: Pixels, threshold: float) -> list[Detections]:
        """Return the boxes in each frame whose probability is over `threshold`."""
        import torch

        processor, network, classes = self._loaded
        # On a CPU a batch is no faster than single frames, and needs more memory.
        batch = 1 if network.device.type == "cpu" else 16
        found = []
        for start in range(0, len(frames), batch):
            images = list(torch.tensor(frames[start : start + batch]).permute(0, 3, 1, 2))
            inputs = processor(images=images, do_resize=False, do_pad=False, return_tensors="pt")
            pixels = inputs["pixel_values"].to(network.device, network.dtype)
            with torch.inference_mode():
                outputs = network(pixel_values=pixels)
            outputs.logits, outputs.pred_boxes = outputs.logits.float(), outputs.pred_boxes.float()
            for result in processor.post_process_object_detection(outputs, threshold=threshold):
                kinds = classes[result["labels"].cpu().numpy()]
                centres = result["boxes"].cpu().numpy().reshape(-1, 2, 2).mean(axis=1)
                scores = result["scores"].cpu().numpy()
                found.append(Detections(kinds[kinds >= 0], scores[kinds >= 0], centres[kinds >= 0]))
        return found

    @cached_property
    def _loaded(self) -> tuple[Any, Any, np.ndarray]:
        folder = Path(self.name)
        if not folder.is_dir():
            folder, *_ = [hub_file(self.name, file).parent for file in _FILES]
        import torch
        from transformers import AutoImageProcessor, AutoModelForObjectDetection

        options = {"local_files_only": True, "trust_remote_code": False}
        try:
            with quiet_transformers():
                processor = AutoImageProcessor.from_pretrained(folder, **options)
                network, loading = AutoModelForObjectDetection.from_pretrained(
                    folder, use_safetensors=True, output_loading_info=True, **options
                )
        except (OSError, ValueError, RuntimeError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"{self.name}: not a usable object detector ({cause})") from None
        if loading["missing_keys"]:
            raise InputError(f"{self.name}: the detector's file lacks some of its weights.")
        names = network.config.id2label
        classes = np.array([_LABELS.get(names[label].lower(), -1) for label in sorted(names)])
        if not {0, 1} <= set(classes):
            raise InputError(f"{self.name}: the detector must know the classes car and person.")
        network.eval().to(choose_device(self._device), memory_format=torch.channels_last)
        if self._quick and network.device.type == "cpu":
            network.to(fastest_dtype(network.device))
        return processor, network, classes
