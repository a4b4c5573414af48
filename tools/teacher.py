"""What the fitting scripts share: DETR's boxes, and fitting a small head on the tokens."""

import io
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import torch
from transformers import DetrForObjectDetection

from roadsight.core.cache import cached
from roadsight.core.model_files import open_model_file, save_model_file
from roadsight.core.storage import file_digest
from roadsight.features.hub import DETR, PINS, hub_file, quiet_transformers
from roadsight.features.scene import layout
from roadsight.recordings.framing import Framed
from roadsight.recordings.open import open_recording

# COCO's numbers for people and two-wheelers; cars, buses, trams and lorries; lights and stop signs.
KINDS = ([1, 2, 4], [3, 6, 7, 8], [10, 13])
_CLASSES_KEPT = 14


@cache
def _detector() -> torch.nn.Module:
    with quiet_transformers():
        folder, *_ = [hub_file(DETR, name).parent for name in PINS[DETR].sha256]
        detector = DetrForObjectDetection.from_pretrained(folder)
    return detector.eval().to(memory_format=torch.channels_last)


def detect(frames: np.ndarray) -> np.ndarray:
    """Return (frame, box, value): centre x, centre y, width, height, then each class's chance."""
    inputs = torch.tensor((frames / np.float32(255) - layout.MEAN) / layout.SPREAD)
    with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16):
        found = _detector()(pixel_values=inputs.permute(0, 3, 1, 2))
    chances = found.logits.float().softmax(-1)[..., :_CLASSES_KEPT]
    return torch.cat([found.pred_boxes.float(), chances], dim=-1).numpy()


def middle_frame(path: Path, scale: float = 1) -> np.ndarray:
    """A photo, or a clip at one second, on the canvas that `scene` reads."""
    framed = Framed(open_recording(path), layout.FRAME_SIZE)
    placement = framed.placement.scaled(scale)
    return placement(framed.original.read([1.0], placement.size).pixels[0, 0])


def middle_boxes(path: Path) -> np.ndarray:
    def find() -> bytes:
        np.save(file := io.BytesIO(), detect(middle_frame(path, 1.5)[None])[0])
        return file.getvalue()

    return np.load(io.BytesIO(cached(f"teacher/{file_digest(path)[:32]}", find)))


def sized_boxes(boxes: np.ndarray, size: tuple[int, int], least_chance: float) -> np.ndarray:
    """Left, top, right, bottom and size of each person and vehicle, in a picture of that size."""
    people, vehicles = (boxes[:, 4:][:, labels].sum(axis=1) for labels in KINDS[:2])
    x, y, width, height = (boxes[:, :4] * np.tile(size[::-1], 2)).T
    is_own_bonnet = (width > 0.8 * size[1]) & (y + height / 2 > 0.95 * size[0])
    # Head and shoulders alone make a box that is wide for its height.
    own = np.where(boxes[:, 5] > 0.5, np.maximum(height, 2.5 * width), height)
    found = np.c_[x - width / 2, y - height / 2, x + width / 2, y + height / 2, own]
    return found[(np.maximum(people, vehicles) > least_chance) & ~is_own_bonnet]


def fit_head(
    loss_of: Callable[[torch.nn.Module], torch.Tensor],
    *,
    hidden: int,
    outputs: int,
    steps: int,
    bias: float = 0,
) -> dict[str, np.ndarray]:
    """Fit the network that `token_head` runs. `loss_of` draws its own batch."""
    torch.manual_seed(0)
    first, second = torch.nn.Linear(layout.CHANNELS, hidden), torch.nn.Linear(hidden, outputs)
    torch.nn.init.constant_(second.bias, bias)
    head = torch.nn.Sequential(first, torch.nn.ReLU(), second)
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.3)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=steps)
    for _ in range(steps):
        optimiser.zero_grad()
        loss_of(head).backward()
        optimiser.step()
        schedule.step()
    layers = torch.nn.ModuleDict({"hidden": first, "output": second})
    return {name: value.numpy() for name, value in layers.state_dict().items()}


def store_constants(arrays: dict[str, np.ndarray]) -> None:
    path, kind = layout.CONSTANTS_PATH, layout.CONSTANTS_KIND
    details, others = open_model_file(path, kind=kind, newest_version=1)
    save_model_file(path, kind=kind, version=1, details=details, arrays=others | arrays)
    layout.fitted_constants.cache_clear()
