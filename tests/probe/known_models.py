"""Footage and hand-built networks whose dependence on motion is known."""

import cv2
import numpy as np
import torch
from torch import nn

from roadsight.probing.wrappers.torch_model import TorchModel
from roadsight.recordings.base import Frame, Recording, Signal

SIZE = (24, 32)
FRAMES, RATE = 6, 10.0


class Drift(Recording):
    """A texture whose velocity, disparity and redness wander independently of each other."""

    name, frame_rate, size = "drift", RATE, SIZE

    def __init__(self, seconds=300.0, cameras=2, logged=False):
        self.duration_s, self.cameras, self.logged = seconds, cameras, logged
        noise = np.random.default_rng(0).standard_normal((SIZE[0], 256))
        smooth = cv2.GaussianBlur(np.tile(noise, 3), (0, 0), 2.5)[:, 256:512]
        self.texture = (smooth / smooth.std()).astype(np.float32)
        self.asked = []

    @staticmethod
    def velocity(time_s):
        return np.sin(time_s * 0.37)

    @property
    def signals(self):
        times = np.arange(0, self.duration_s, 1 / RATE)
        return {"steer": Signal(times, self.velocity(times))} if self.logged else {}

    def frames_at(self, times_s, size=None):
        for time_s in times_s:
            self.asked.append(time_s)
            now = round(time_s * RATE) / RATE
            place = -8 * np.cos(now * 0.37) / 0.37
            offsets = [0, 1 + 0.8 * np.sin(now * 0.23)][: self.cameras]
            grey = np.stack([self._view(place + offset) for offset in offsets])
            red = 30 * np.sin(now * 0.29)
            pixels = (128 + 28 * grey[..., None] + [red, 0, 0]).clip(0, 255).astype(np.uint8)
            yield Frame(now, pixels)

    def _view(self, place):
        move = np.array([[1, 0, place], [0, 1, 0]])
        return cv2.warpAffine(self.texture, move, SIZE[::-1], borderMode=cv2.BORDER_WRAP)


def displacement(first, second):
    """The least-squares shift to the right, in pixels, between pictures."""
    slope = torch.gradient(first + second, dim=-1)[0] / 2
    return -((second - first) * slope).mean((-2, -1)) / (slope.square().mean((-2, -1)) + 1e-9)


class Cues(nn.Module):
    """Reads NTSCHW. Each output uses one cue."""

    names = ("direction", "variance", "disparity", "first", "inner", "last", "mixed", "constant")
    names += ("saturating", "smoothness", "gated")

    def forward(self, video):
        green = video[:, :, :, 1]
        left = green[:, :, 0]
        redness = (video[:, :, 0, 0] - left).mean((-2, -1))
        steps = displacement(left[:, :-1], left[:, 1:])
        direction = steps.mean(1)
        variance = left.std(1).mean((1, 2))
        return {
            "direction": direction,
            "variance": variance,
            "disparity": displacement(left, green[:, :, -1]).mean(1),
            "first": redness[:, 0],
            "inner": redness[:, 1],
            "last": redness[:, -1],
            "mixed": redness[:, 0] + 6 * variance,
            "saturating": (40 * left.diff(dim=1).abs().mean((1, 2, 3))).tanh(),
            "smoothness": (steps[:, 1:] * steps[:, :-1]).amin(1).relu().sqrt(),
            "gated": redness[:, 0] * (variance > 1e-5),
            "constant": torch.ones(len(video)),
        }


class Planted(nn.Module):
    """Two direction units, two variance units, and eight that read colour, feeding two outputs."""

    def __init__(self):
        super().__init__()
        self.hidden, self.relu, self.head = nn.Linear(3, 12), nn.ReLU(), nn.Linear(12, 2)
        self.cues = Cues()
        with torch.no_grad():
            for parameter in self.parameters():
                parameter.zero_()
            self.hidden.weight[:4] = torch.tensor([[1, 0, 0], [-1, 0, 0], [0, 9, 0], [0, 5, 0]])
            self.hidden.weight[4:, 2] = torch.linspace(-4, 4, 8)
            self.head.weight[:, :4] = torch.tensor([[1.25, -1.25, 0, 0], [0, 0, 1, 1]])

    def forward(self, video):
        cues = self.cues(video)
        features = torch.stack([cues["direction"], cues["variance"], cues["first"]], 1)
        return self.head(self.relu(self.hidden(features)))


def wrap(network, outputs, **changes):
    settings = {"frames": FRAMES, "frame_rate": RATE, "height": SIZE[0], "width": SIZE[1]}
    settings |= {"cameras": 2, "layout": "NTSCHW", "device": "cpu"}
    return TorchModel(network, outputs=outputs, **settings | changes)
