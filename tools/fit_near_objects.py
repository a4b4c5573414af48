"""Fit the head that finds what to blur, to DETR's boxes in the sources that are not reserved.

python tools/fit_near_objects.py ../shared/data/demand
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from demand import read_demand
from teacher import fit_head, middle_boxes, middle_frame, sized_boxes

from roadsight.core.model_files import save_model_file
from roadsight.features.scene import layout
from roadsight.features.scene.backbones import int8_backbone
from roadsight.privacy.near_objects import HEAD_KIND, HEAD_PATH, SIZES, tokens_of

LEAST_OVERLAP = 0.15


def targets_of(boxes: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    targets = np.zeros((*grid, len(SIZES)), np.float32)
    for left, top, right, bottom, size in sized_boxes(boxes, grid, 0.6):
        down = np.diff(np.arange(grid[0] + 1).clip(top, bottom))
        across = np.diff(np.arange(grid[1] + 1).clip(left, right))
        targets[np.outer(down, across) > LEAST_OVERLAP, : (size >= SIZES).sum()] = 1
    return targets.reshape(-1, len(SIZES))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    items = read_demand(parser.parse_args().data).query("not reserved")
    seen, wanted = [], []
    for path in items["path"]:
        frame, boxes = middle_frame(path), middle_boxes(path)
        for grid in (layout.SMALL_FRAME, layout.WHOLE_FRAME):
            seen.append(tokens_of(frame, grid, int8_backbone()).astype(np.float16))
            wanted.append(targets_of(boxes, grid))
    tokens, targets = (torch.tensor(np.concatenate(part)) for part in (seen, wanted))

    def loss_of(head: torch.nn.Module) -> torch.Tensor:
        batch = torch.randint(len(tokens), (1024,))
        logits = head(tokens[batch].float())
        return torch.nn.functional.binary_cross_entropy_with_logits(logits, targets[batch])

    arrays = fit_head(loss_of, hidden=64, outputs=len(SIZES), steps=5000, bias=-2)
    save_model_file(HEAD_PATH, kind=HEAD_KIND, version=1, details={}, arrays=arrays)


if __name__ == "__main__":
    main()
