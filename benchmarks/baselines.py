"""Scoring a video the plain way, as a user of PyAV and PyTorch would write it.

python benchmarks/baselines.py paper|plain VIDEO [DEVICE]
"""

import sys
from collections.abc import Iterator

import av
import numpy as np
import torch


def clips(path: str, size: tuple[int, int], times_s: tuple[float, ...]) -> Iterator[np.ndarray]:
    """Decode with threads, and convert only the frames that each 2 s clip needs."""
    with av.open(path) as container:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        rate = float(stream.average_rate)
        length, wanted, kept = round(2 * rate), [round(time * rate) for time in times_s], {}
        for number, frame in enumerate(container.decode(stream)):
            if number % length in wanted:
                picture = frame.to_ndarray(width=size[1], height=size[0], format="rgb24")
                kept[number % length] = picture
            if number % length == length - 1:
                yield np.stack([kept[at] for at in wanted])


def paper(path: str, device: str) -> None:
    from roadsight.features.c3d_network import build_c3d

    network = build_c3d().eval().to(device)
    for clip in clips(path, (128, 171), tuple(frame / 30 for frame in range(56))):
        pixels = torch.tensor(clip[:, 8:120, 29:141], device=device).permute(3, 0, 1, 2) - 100.0
        with torch.inference_mode():
            windows = torch.stack([pixels[:, first : first + 16] for first in range(0, 41, 8)])
            network(windows).mean(dim=0).cpu()


def plain(path: str, device: str) -> None:
    from roadsight import LoadModel
    from roadsight.features.scene.extractor import Scene

    head, scene = LoadModel.load(device="cpu").head, Scene(device=device, plain=True)
    for clip in clips(path, scene.spec.size, scene.spec.times_s):
        head.predict(scene.extract(clip)[None])


if __name__ == "__main__":
    {"paper": paper, "plain": plain}[sys.argv[1]](sys.argv[2], [*sys.argv, "cpu"][3])
