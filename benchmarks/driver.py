"""Training speed of the stereo SqueezeNet, beside stock PyTorch, on a simulated tub.

    python benchmarks/driver.py [--device cuda] [--seconds 12]

Every row trains the same network on batches of 32. The stock row is a `Dataset` that opens the
twenty JPEGs of each window, a `DataLoader` with workers, and AdamW in float32.
"""

import argparse
import itertools
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np
import torch
from PIL import Image

import roadsight
from roadsight.core.devices import choose_device, fastest_dtype, usable_cores
from roadsight.driver.batches import BATCH
from roadsight.driver.dataset import Dataset
from roadsight.driver.model import DriverModel
from roadsight.driver.networks import build_network
from roadsight.driver.settings import PAPER_SIZE, Settings
from roadsight.driver.trainer import Trainer
from roadsight.recordings.base import Recording
from roadsight.recordings.open import open_recording
from roadsight.simulator.drive import WorldDrive
from roadsight.simulator.street import StreetDrive


class JpegWindows(torch.utils.data.Dataset):
    def __init__(self, log) -> None:
        self.files = log.files
        self.controls = torch.tensor(np.array([s.values for s in log.signals.values()])).float()

    def __len__(self) -> int:
        return len(self.files) - 19

    def __getitem__(self, index: int):
        files = itertools.chain(*self.files[index : index + 10])
        frames = np.concatenate([np.asarray(Image.open(f)).transpose(2, 0, 1) for f in files])
        return torch.from_numpy(frames), self.controls[:, index + 10 : index + 20].flatten()


def samples_a_second(
    step: Callable[[int], object], device: str, seconds: float, warm: int
) -> float:
    def now() -> float:
        if device == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter()

    for number in range(warm):
        step(number)
    began, steps = now(), 0
    while time.perf_counter() - began < seconds:
        step(warm + steps)
        steps += 1
    return steps * BATCH / (now() - began)


def stock_rate(log, device: str, seconds: float, tuned: bool) -> float:
    layout = torch.channels_last if tuned else torch.contiguous_format
    network = build_network("squeezenet", 2, PAPER_SIZE).to(device, memory_format=layout)
    optimiser = torch.optim.AdamW(network.parameters())
    windows, workers = JpegWindows(log), max(1, usable_cores() - 1)
    loader = torch.utils.data.DataLoader(
        windows,
        BATCH,
        sampler=torch.utils.data.RandomSampler(windows, replacement=True, num_samples=10**8),
        num_workers=workers,
        pin_memory=device == "cuda",
    )
    batches = iter(loader)
    half = tuned and fastest_dtype(torch.device(device)) == torch.bfloat16

    def step(_: int) -> None:
        frames, targets = (part.to(device, non_blocking=True) for part in next(batches))
        inputs = frames.contiguous(memory_format=layout) / 255 - 0.5
        with torch.autocast(device, torch.bfloat16, enabled=half):
            loss = torch.nn.functional.mse_loss(network(inputs), targets)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    # Warming up also uses the batches that the workers queued before the clock started.
    return samples_a_second(step, device, seconds, warm=2 * workers + 2)


def our_rates(log, device: str, seconds: float) -> tuple[float, float]:
    """From the log, and with one batch already in the device's memory."""
    model = DriverModel().to(device)
    began = time.perf_counter()
    with closing(Dataset([log], model)) as data:
        print(f"decoding the log once: {len(data) / (time.perf_counter() - began):,.0f} frames/s")
        trainer = Trainer(model, data, Settings())
        inputs, targets = (part.clone() for part in trainer.batches(trainer.draw(0)))
        steps = (lambda k: trainer.step(k, 0.5)), (lambda _: trainer.learn(inputs, targets, 1e-3))
        turns = [
            [samples_a_second(s, device, seconds / 3, warm=2) for s in steps] for _ in range(3)
        ]
    return tuple(np.median(turns, 0))


def rendering(name: str, make: Callable[[], Recording]) -> None:
    began = time.perf_counter()
    drive = make()
    frames = sum(1 for _ in drive.frames_at(np.arange(0, drive.duration_s, 1 / drive.frame_rate)))
    spent = time.perf_counter() - began
    print(f"rendering {name}: {frames} frames in {spent:.1f} s, {frames / spent:,.0f} frames/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--seconds", type=float, default=12, help="time for each row")
    options = parser.parse_args()
    device = choose_device(options.device)
    print(f"{device}, {usable_cores()} cores, {fastest_dtype(torch.device(device))}")
    rendering("the stereo world", lambda: WorldDrive(seconds=30))
    rendering("the street", StreetDrive)
    with tempfile.TemporaryDirectory() as folder:
        roadsight.simulate(out=Path(folder) / "tub", minutes=1, seed=3)
        log = open_recording(Path(folder) / "tub")
        rows = {
            "stock PyTorch": stock_rate(log, device, options.seconds, tuned=False),
            "stock with autocast and channels_last": stock_rate(log, device, options.seconds, True),
        }
        ours, rows["roadsight, batch already in memory"] = our_rates(log, device, options.seconds)
    print(f"{'roadsight':40}{ours:8,.0f} samples/s")
    for name, rate in rows.items():
        print(f"{name:40}{rate:8,.0f} samples/s   roadsight is {ours / rate:.2f}x")


if __name__ == "__main__":
    main()
