"""Fit the constants of the `scene` features on a folder of clips. No ratings are read.

A small head learns to find DETR's boxes in the backbone's tokens, so that no detector runs when
scoring. The backbone's activation ranges, which guide its int8 rounding, are measured too.

    python tools/fit_scene.py ../shared/data/load/clips
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from transformers import DetrForObjectDetection

from roadsight.core.model_files import save_model_file
from roadsight.features.hub import DETR, quiet_transformers
from roadsight.features.scene import layout
from roadsight.features.scene.backbones import TorchBackbone
from roadsight.recordings.find import find_media
from roadsight.recordings.video import Video

MOMENTS_S = (0.4, 1.4)
DETECTOR_SIZE = (480, 854)
# COCO's numbers for people and two-wheelers; cars, buses, trams and lorries; lights and stop signs.
KINDS = ([1, 2, 4], [3, 6, 7, 8], [10, 13])
STEPS = 3000


def detect(detector: torch.nn.Module, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    inputs = torch.tensor((frames / np.float32(255) - layout.MEAN) / layout.SPREAD)
    with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16):
        found = detector(pixel_values=inputs.permute(0, 3, 1, 2))
    return found.logits.float().softmax(-1).numpy(), found.pred_boxes.float().numpy()


def target_maps(probabilities: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """For each kind, how much of each patch is covered, then how many boxes each patch holds."""
    rows = layout.ROAD_ROWS
    y_edges = np.linspace(rows.start, rows.stop, layout.GRID[0] + 1) / layout.FRAME_SIZE[0]
    x_edges = np.linspace(0, 1, layout.GRID[1] + 1)
    maps = np.zeros((2, len(KINDS), *layout.GRID), np.float32)
    for kind, labels in enumerate(KINDS):
        scores = probabilities[:, labels].sum(axis=1)
        for score, (x, y, width, height) in zip(scores, boxes, strict=True):
            is_own_bonnet = width > 0.8 and y + height / 2 > 0.95
            if score > 0.6 and not is_own_bonnet:
                down = np.diff(np.clip(y_edges, y - height / 2, y + height / 2))
                across = np.diff(np.clip(x_edges, x - width / 2, x + width / 2))
                area = score * np.outer(down, across)
                cell_area = np.diff(y_edges)[0] * np.diff(x_edges)[0]
                maps[0, kind] = np.maximum(maps[0, kind], area / cell_area)
                maps[1, kind] += area / (width * height)
    return maps.clip(0, 1).reshape(2 * len(KINDS), -1).T


def fit_head(tokens: torch.Tensor, targets: torch.Tensor) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    hidden, output = torch.nn.Linear(layout.CHANNELS, 64), torch.nn.Linear(64, targets.shape[1])
    torch.nn.init.constant_(output.bias, -3)
    head = torch.nn.Sequential(hidden, torch.nn.ReLU(), output)
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.3)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=STEPS)
    for _ in range(STEPS):
        batch = torch.randint(len(tokens), (1024,))
        logits = head(tokens[batch].float())
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(logits, targets[batch]).backward()
        optimiser.step()
        schedule.step()
    layers = torch.nn.ModuleDict({"hidden": hidden, "output": output})
    return {name: value.numpy() for name, value in layers.state_dict().items()}


def watch_ranges(network: torch.nn.Module) -> dict[str, list[np.ndarray]]:
    """Collect each view's lowest and highest input, by channel, at the backbone's linear layers."""
    seen = defaultdict(list)
    for number, layer in enumerate(network.encoder.layer):
        query, _, _, dense, fc1, fc2 = (m for m in layer.modules() if type(m) is torch.nn.Linear)
        for name, module in {"query": query, "dense": dense, "fc1": fc1, "fc2": fc2}.items():

            def record(_, inputs, key=f"{number}.{name}"):
                seen[key].extend(torch.stack(inputs[0].aminmax(dim=1), dim=1).numpy())

            module.register_forward_pre_hook(record)
    return seen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clips", type=Path)
    paths = find_media(parser.parse_args().clips)
    with quiet_transformers():
        detector = DetrForObjectDetection.from_pretrained(DETR).eval()
    detector.to(memory_format=torch.channels_last)
    backbone = TorchBackbone("cpu", half=False)
    ranges = watch_ranges(backbone.network)
    tokens, targets = [], []
    for path in paths:
        video = Video(path)
        views = video.read(MOMENTS_S, layout.FRAME_SIZE).pixels[:, 0, layout.ROAD_ROWS]
        tokens.extend(backbone(views)[:, -1, 1:].astype(np.float16))
        found = detect(detector, video.read(MOMENTS_S, DETECTOR_SIZE).pixels[:, 0])
        targets.extend(map(target_maps, *found))
    arrays = fit_head(torch.tensor(np.concatenate(tokens)), torch.tensor(np.concatenate(targets)))
    arrays |= {name: np.mean(values, axis=0) for name, values in ranges.items()}
    details = {"clips": len(paths), "teacher": DETR}
    save_model_file(
        layout.CONSTANTS_PATH, kind=layout.CONSTANTS_KIND, version=1, details=details, arrays=arrays
    )


if __name__ == "__main__":
    main()
