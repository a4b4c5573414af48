"""Exact occlusion maps beside Captum's, with the same model and 6,000 positions.

    python benchmarks/occlusion.py [--device cuda] [--model starter|c3d]

Captum's time is scaled up from a sample of its passes, and so is ours for C3D on a CPU.
"""

import argparse
import resource
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from baselines import plain_starter
from captum.attr import Occlusion
from measure import make_c3d_weights
from measure import seconds as timed

from roadsight import LoadModel
from roadsight.features.c3d import C3D
from roadsight.occlusion.coarse import coarse_grid
from roadsight.occlusion.cuboids import even_grid
from roadsight.occlusion.effects import occlusion_effects
from roadsight.simulator.street import StreetDrive

POSITIONS = 6000


class SumHead:
    def predict(self, features: np.ndarray) -> np.ndarray:
        return features.sum(axis=1)


def captum_seconds(model: LoadModel, window: np.ndarray, sample: int) -> float:
    passes = 0

    def forward(inputs: torch.Tensor) -> torch.Tensor:
        nonlocal passes
        passes += len(inputs)
        return torch.tensor(model.predict(inputs.byte().numpy())["load"])

    frames, _, height, width, _ = window.shape
    box = (frames, 1, height, width - sample + 1, 3)
    inputs = torch.tensor(window[None]).float()
    forward(inputs)
    passes = 0
    seconds = timed(lambda: Occlusion(forward).attribute(inputs, box, strides=1, baselines=128))
    return seconds / passes * POSITIONS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--model", choices=["starter", "c3d"], default="starter")
    arguments = parser.parse_args()
    model, grid, sample = LoadModel.load(device=arguments.device), even_grid(), 40
    if arguments.model == "starter":
        plain = plain_starter(arguments.device)
        baselines = {"Captum, PyTorch model": plain, "Captum, our tuned model": model}
    else:
        with tempfile.TemporaryDirectory() as folder:
            c3d = C3D(weights=make_c3d_weights(Path(folder, "c3d.pth")), device=arguments.device)
        model = replace(model, extractor=c3d, head=SumHead())
        baselines = {"Captum, PyTorch model": model}
        if arguments.device == "cpu":
            grid, sample = even_grid((2, 2, 15)), 3
    window = StreetDrive().window(model.spec, 20)
    model.predict(window[None])

    ours = timed(lambda: occlusion_effects(model, window, "load", grid))
    ours *= POSITIONS / np.prod(grid.shape)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"exact map: {ours:.1f} s, {memory:.0f} MB")
    for name, baseline in baselines.items():
        seconds = captum_seconds(baseline, window, sample)
        print(f"{name}: {seconds:.0f} s; ours is {seconds / ours:.1f}x as fast")
    fast = timed(
        lambda: occlusion_effects(model, window, "load", coarse_grid(model, window, even_grid()))
    )
    once = min(timed(lambda: model.predict(window[None])) for _ in range(3))
    print(f"fast map: {fast:.2f} s, {fast / once:.0f}x the scoring of its window")


if __name__ == "__main__":
    main()
