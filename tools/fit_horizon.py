"""Fit the head that finds the horizon. No ratings are read.

A dashcam is about as high as a car's windows and a person's shoulders, so DETR's boxes show where
the horizon is. Each picture is also seen shifted and partly hidden.

    python tools/fit_horizon.py ../shared/data/demand
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from demand import read_demand
from teacher import fit_head, middle_boxes, middle_frame, store_constants

from roadsight.core.model import GREY
from roadsight.features.scene import horizon, layout
from roadsight.features.scene.extractor import Scene

SHARE_ABOVE_HORIZON = {3: 0.2, 1: 0.25}  # of a car's box, and of a person's
LEAST_WEIGHT = 800


def horizon_of(boxes: np.ndarray) -> float:
    """NaN without enough boxes. Small ones place it best."""
    heights, weights = [], []
    for label, share in SHARE_ABOVE_HORIZON.items():
        for _, y, width, height in boxes[boxes[:, 4 + label] > 0.85, :4]:
            if y + height / 2 < 0.97 and width < 0.6:
                heights.append(y + (share - 0.5) * height)
                weights.append((0.015 + 0.25 * height) ** -2)
    if sum(weights) < LEAST_WEIGHT:
        return np.nan
    return np.quantile(heights, 0.5, weights=weights, method="inverted_cdf")


def disturbed(frame: np.ndarray, height: float, random) -> tuple[np.ndarray, float]:
    rows, columns = layout.FRAME_SIZE
    shift = round(random.uniform(max(-0.25, 0.1 - height), min(0.25, 0.9 - height)) * rows)
    moved = np.roll(frame[:, ::-1], shift, axis=0)
    moved[slice(shift) if shift >= 0 else slice(shift, None)] = GREY
    top, left = random.integers(rows), random.integers(columns)
    moved[top : top + 60, left : left + 90] = GREY
    return moved, height + shift / rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    items, random = read_demand(parser.parse_args().data), np.random.default_rng(0)
    backbone, examples = Scene(device="cpu").backbone, {False: [], True: []}
    for path, reserved in zip(items["path"], items["reserved"], strict=True):
        if np.isfinite(height := horizon_of(middle_boxes(path))):
            frame = middle_frame(path)
            for picture, label in [(frame, height), disturbed(frame, height, random)]:
                tokens = horizon.glance(backbone, horizon.halved(picture))
                examples[reserved].append((tokens.astype(np.float16), label))
    tokens, labels = (torch.tensor(np.array(part)) for part in zip(*examples[False], strict=True))

    def loss_of(head: torch.nn.Module) -> torch.Tensor:
        batch = torch.randint(len(tokens), (24,))
        certainty, offset = head(tokens[batch].float()).unbind(-1)
        votes = certainty.masked_fill(~tokens[batch].bool().any(-1), -1e3).softmax(-1)
        found = (votes * (torch.tensor(horizon.HEIGHTS) + offset / 10)).sum(-1)
        return torch.nn.functional.smooth_l1_loss(found, labels[batch], beta=0.01)

    head = fit_head(loss_of, hidden=48, outputs=2, steps=2500)
    store_constants({f"horizon.{name}": value for name, value in head.items()})
    errors = [abs(horizon.horizon(one.astype(np.float32)) - label) for one, label in examples[True]]
    median, worst = np.percentile(errors, [50, 95])
    print(f"Reserved sources: off by {median:.1%} of the height; 95% are within {worst:.1%}.")


if __name__ == "__main__":
    main()
