"""Fit the head that finds road users, and the int8 ranges, on a folder of clips.

No ratings are read. A small head learns to find DETR's boxes in the backbone's tokens, so that no
detector runs when scoring. Every version of `scene` rests on these, so a refit needs a new one.

    python tools/fit_scene.py ../shared/data/load/clips
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from teacher import KINDS, detect, fit_head, store_constants

from roadsight.features.scene import layout
from roadsight.features.scene.backbones import TorchBackbone
from roadsight.features.scene.versions import FirstScene
from roadsight.recordings.find import find_media
from roadsight.recordings.video import Video

MOMENTS_S = (0.4, 1.4)
DETECTOR_SIZE = (480, 854)
ROWS, GRID = FirstScene.rows_read, layout.FIXED_BAND


def target_maps(found: np.ndarray) -> np.ndarray:
    """For each kind, how much of each patch is covered, then how many boxes each patch holds."""
    boxes, probabilities = found[:, :4], found[:, 4:]
    y_edges = np.linspace(ROWS.start, ROWS.stop, GRID[0] + 1) / layout.FRAME_SIZE[0]
    x_edges = np.linspace(0, 1, GRID[1] + 1)
    maps = np.zeros((2, len(KINDS), *GRID), np.float32)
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
    backbone = TorchBackbone("cpu", half=False)
    ranges = watch_ranges(backbone.network)
    seen, wanted = [], []
    for video in map(Video, paths):
        views = video.read(MOMENTS_S, layout.FRAME_SIZE).pixels[:, 0, ROWS]
        seen.extend(backbone(view)[-1, 1:].astype(np.float16) for view in views)
        wanted.extend(map(target_maps, detect(video.read(MOMENTS_S, DETECTOR_SIZE).pixels[:, 0])))
    tokens, targets = (torch.tensor(np.concatenate(part)) for part in (seen, wanted))

    def loss_of(head: torch.nn.Module) -> torch.Tensor:
        batch = torch.randint(len(tokens), (1024,))
        logits = head(tokens[batch].float())
        return torch.nn.functional.binary_cross_entropy_with_logits(logits, targets[batch])

    arrays = fit_head(loss_of, hidden=64, outputs=targets.shape[1], steps=3000, bias=-3)
    store_constants(arrays | {name: np.mean(values, axis=0) for name, values in ranges.items()})


if __name__ == "__main__":
    main()
