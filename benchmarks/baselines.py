"""Each job done the plain way, as a user of PyAV, PyTorch and the field's libraries would.

python benchmarks/baselines.py NAME ARGUMENT...

Each runs the same network as roadsight, and writes no report. Imports are local, so that a
baseline pays only for its own.
"""

import os
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import av
import numpy as np


def windows(
    path: str | Path, size: tuple[int, int], times_s: tuple[float, ...], hop_s: float = 2
) -> Iterator[np.ndarray]:
    """Decode with threads, and convert only the frames that each 2 s window needs."""
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        stream.codec_context.thread_type = "AUTO"
        rate = float(stream.average_rate)
        recent = deque(maxlen=round(times_s[-1] * rate) + 1)
        for count, frame in enumerate(container.decode(stream), 1):
            recent.append(frame)
            if count >= recent.maxlen and (count - recent.maxlen) % round(hop_s * rate) == 0:
                chosen = (recent[round(time_s * rate)] for time_s in times_s)
                shape = {"height": size[0], "width": size[1], "format": "rgb24"}
                yield np.stack([frame.to_ndarray(**shape) for frame in chosen])


def plain_starter(device: str = "cpu"):
    from dataclasses import replace

    from roadsight import LoadModel
    from roadsight.features.scene.extractor import Scene

    return replace(LoadModel.load(device="cpu"), extractor=Scene(device=device, plain=True))


def transcode(source: str | Path, target: Path, *cut: object) -> None:
    """`X264` in the environment replaces the encoder's options."""
    target.parent.mkdir(exist_ok=True)
    options = "-an", *os.environ.get("X264", "-preset veryfast").split(), "-crf", 21, target
    subprocess.run(["ffmpeg", "-v", "error", *map(str, (*cut, "-i", source, *options))], check=True)


def paper(path: str, device: str = "cpu") -> None:
    import torch

    from roadsight.features.c3d_network import build_c3d

    network = build_c3d().eval().to(device)
    for clip in windows(path, (128, 171), tuple(frame / 30 for frame in range(56))):
        pixels = torch.tensor(clip[:, 8:120, 29:141], device=device).permute(3, 0, 1, 2) - 100.0
        with torch.inference_mode():
            runs = torch.stack([pixels[:, first : first + 16] for first in range(0, 41, 8)])
            network(runs).mean(dim=0).cpu()


def plain(path: str, device: str = "cpu", hop_s: str = "2") -> None:
    model = plain_starter(device)
    for video in sorted(Path(path).glob("*.mp4")) or [path]:
        for clip in windows(video, model.spec.size, model.spec.times_s, float(hop_s)):
            model.predict(clip[None, :, None])


def occlusion(path: str) -> None:
    """Captum at about as many places as the fast map, in each pair of frames."""
    import torch
    from captum.attr import Occlusion

    model = plain_starter()
    clip = next(windows(path, model.spec.size, model.spec.times_s))
    method = Occlusion(lambda batch: torch.tensor(model.predict(batch.byte().numpy())["load"]))
    inputs = torch.tensor(clip[None, :, None]).float()
    method.attribute(inputs, (2, 1, 89, 105, 3), strides=(2, 1, 89, 69, 3), baselines=128)


@cache
def detr():
    from transformers import AutoImageProcessor, AutoModelForObjectDetection

    from roadsight.features.hub import DETR, PINS, hub_file, quiet_transformers

    folder, *_ = [hub_file(DETR, name).parent for name in PINS[DETR].sha256]
    with quiet_transformers():
        return [
            kind.from_pretrained(folder)
            for kind in (AutoImageProcessor, AutoModelForObjectDetection)
        ]


def boxes_in(frame: np.ndarray) -> np.ndarray:
    """As shares of the picture."""
    import torch

    processor, network = detr()
    with torch.inference_mode():
        outputs = network(**processor(frame, do_resize=False, return_tensors="pt"))
    return processor.post_process_object_detection(outputs, threshold=0.7)[0]["boxes"].numpy()


def clips(path: str) -> None:
    """DETR on a frame of each window, then ffmpeg for each clip. It leaves out the motion."""
    for number, frames in enumerate(windows(path, (384, 672), (1.0,))):
        boxes_in(frames[0])
        transcode(path, Path(f"out/{number}.mp4"), "-ss", 2 * number, "-t", 2)


def copies(folder: str) -> None:
    for clip in Path(folder).glob("*.mp4"):
        transcode(clip, Path("out", clip.name))


def blurred_copies(folder: str) -> None:
    """DETR three times a second, a blur of each box, and x264."""
    import cv2

    Path("out").mkdir(exist_ok=True)
    for clip in Path(folder).glob("*.mp4"):
        with av.open(str(clip)) as source, av.open(f"out/{clip.name}", "w") as target:
            seen = source.streams.video[0]
            options = {"preset": "veryfast", "crf": "22"}
            stream = target.add_stream("libx264", seen.average_rate, options)
            stream.width, stream.height = size = seen.width, seen.height
            for number, frame in enumerate(source.decode(seen)):
                picture = frame.to_ndarray(format="rgb24")
                if number % round(seen.average_rate / 3) == 0:
                    boxes = boxes_in(cv2.resize(picture, (448, 252))).clip(0) * np.tile(size, 2)
                for left, top, right, bottom in boxes.astype(int):
                    if (part := picture[top:bottom, left:right]).size:
                        part[:] = cv2.blur(part, (1 + len(part) // 24,) * 2)
                target.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
            target.mux(stream.encode(None))


def rate(path: str) -> None:
    import evalica
    import pandas as pd

    votes = pd.read_csv(path, dtype=str)
    scores = evalica.bradley_terry(
        votes.winner, votes.loser, [evalica.Winner.X] * len(votes)
    ).scores
    scores.to_csv(sys.stdout)


def raters(path: str) -> None:
    """Each rater's agreement with ratings that are fitted without them."""
    import evalica
    import pandas as pd

    votes = pd.read_csv(path, dtype=str)
    for name, own in votes.groupby("rater"):
        rest = votes[votes.rater != name]
        scores = evalica.bradley_terry(
            rest.winner, rest.loser, [evalica.Winner.X] * len(rest)
        ).scores
        print(name, (own.winner.map(scores) > own.loser.map(scores)).mean())


def train(folder: str, labels: str) -> None:
    import pandas as pd
    from sklearn.linear_model import RidgeCV
    from sklearn.model_selection import cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    scene, ratings = plain_starter().extractor, pd.read_csv(labels)
    features = [
        scene.extract(next(windows(f"{folder}/{item}.mp4", scene.spec.size, scene.spec.times_s)))
        for item in ratings["item"]
    ]
    ridge = make_pipeline(StandardScaler(), RidgeCV(np.geomspace(1, 1e5, 20)))
    cross_val_predict(ridge, features, ratings["mu"])
    ridge.fit(features, ratings["mu"])


def drive(tub: str, learn: str = "") -> None:
    """One pass over a tub with a stock `DataLoader`: over 75% of it to learn, or all to predict."""
    import torch
    from driver import JpegWindows

    from roadsight import DriverModel
    from roadsight.recordings.open import open_recording

    network, data = DriverModel.load("demo").network, JpegWindows(open_recording(tub))
    network.to(memory_format=torch.contiguous_format).train(bool(learn))
    optimiser = torch.optim.AdamW(network.parameters()) if learn else None
    data = torch.utils.data.random_split(data, [0.75, 0.25])[0] if learn else data
    with torch.set_grad_enabled(bool(learn)):
        for frames, targets in torch.utils.data.DataLoader(data, 32, num_workers=1):
            loss = torch.nn.functional.mse_loss(network(frames / 255 - 0.5), targets)
            if optimiser:
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
