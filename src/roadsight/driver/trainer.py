"""One network learning from one dataset, a step at a time."""

import numpy as np
import torch

from roadsight.core.devices import fastest_dtype
from roadsight.core.model import Floats
from roadsight.driver.batches import BATCH, Batches, Draw
from roadsight.driver.dataset import Dataset, Role
from roadsight.driver.metrics import is_constant
from roadsight.driver.model import DriverModel
from roadsight.driver.optimiser import Optimiser
from roadsight.driver.settings import STEPS, Settings
from roadsight.recordings.base import CONTROLS

_PEAK_RATE = 3e-3
_WARM_UP = 0.05
_WHITENING = 0.5
_MOST_VALIDATION_WINDOWS = 1024


class Trainer:
    """What happens in a step depends only on the seed and the step's number."""

    def __init__(self, model: DriverModel, data: Dataset, settings: Settings) -> None:
        self.network, self._data, self._settings = model.network, data, settings
        self._starts = data.starts[Role.TRAINING]
        self._order: tuple[int, np.ndarray] = -1, self._starts
        self._device, self._dtype = model.device, fastest_dtype(model.device)
        self.batches = Batches(data, self._device, self._dtype)
        self.optimiser = Optimiser(self.network, self._whitening().to(self._device), self._dtype)
        self._spread = self._fit_readout()

    def draw(self, step: int) -> Draw:
        epoch, place = divmod(step, len(self._starts) // BATCH)
        seed = self._settings.seed
        if self._order[0] != epoch:
            self._order = epoch, np.random.default_rng([seed, 0, epoch]).permutation(self._starts)
        starts = self._order[1][place * BATCH : (place + 1) * BATCH]
        return Draw.varied(starts, np.random.default_rng([seed, 1, step]), self._settings.mirror)

    def step(self, number: int, share_done: float) -> None:
        torch.manual_seed(self._settings.seed + number)
        rate = min(0.02 + share_done / _WARM_UP, (1 - share_done) / (1 - _WARM_UP))
        self.learn(*self.batches(self.draw(number)), _PEAK_RATE * rate)

    def learn(self, inputs: torch.Tensor, targets: torch.Tensor, rate: float) -> None:
        self.network.train()
        self._loss(self._forward(inputs), targets).backward()
        self.optimiser.step(rate)

    def validation_loss(self) -> float | None:
        starts = self._data.starts[Role.VALIDATION]
        if not len(starts):
            return None
        starts = starts[:: -(-len(starts) // _MOST_VALIDATION_WINDOWS)]
        self.network.eval()
        with torch.no_grad():
            batches = (self.batches(Draw.plain(part)) for part in _in_batches(starts))
            total = sum(len(x) * self._loss(self._forward(x), y).item() for x, y in batches)
        return total / len(starts)

    def predict(self, starts: np.ndarray) -> Floats:
        """(window, control, step), in full precision."""
        batches = Batches(self._data, self._device, torch.float32)
        self.network.eval()
        with torch.no_grad():
            parts = [self.network(batches(Draw.plain(part))[0]) for part in _in_batches(starts)]
        return torch.cat(parts).cpu().numpy().reshape(-1, len(CONTROLS), STEPS)

    def _forward(self, inputs: torch.Tensor) -> torch.Tensor:
        if self._dtype == torch.float32:
            return self.network(inputs)
        with torch.autocast(self._device.type, self._dtype):
            return self.network(inputs)

    def _loss(self, predicted: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        return ((predicted - targets) / self._spread).square().mean()

    def _fit_readout(self) -> torch.Tensor:
        """Set the output's units, and return what each output's error is divided by."""
        values = self._data.targets(self._starts).astype(float).transpose(1, 0, 2)
        # By size, not by spread: a throttle that is nearly always full would drown out the steer.
        sizes = np.sqrt((values**2).mean((1, 2)))
        # A constant is predicted exactly, and then asks nothing of the network.
        spreads = sizes * [not is_constant(control) for control in values]
        for name, pair in (("centre", values.mean((1, 2))), ("spread", spreads)):
            self.network.get_buffer(f"readout.{name}").copy_(torch.tensor(pair.repeat(STEPS)))
        scale = np.where(sizes > 0, sizes, 1).repeat(STEPS)
        return torch.tensor(scale, dtype=torch.float32, device=self._device)

    def _whitening(self) -> torch.Tensor:
        """Stacked frames are nearly alike, so their faint differences would be learned last."""
        windows = (
            self._data.read(start, self._data.frames_a_window)[..., ::6, ::6]
            for start in self._starts[:: max(1, len(self._starts) // 100)]
        )
        channels = np.hstack([window.reshape(-1, window[0, 0, 0].size) for window in windows])
        variances, directions = np.linalg.eigh(np.cov(channels))
        gains = (variances / max(variances.max(), 1.0) + 1e-3) ** (-_WHITENING / 2)
        return torch.tensor((directions * gains / gains.min()) @ directions.T, dtype=torch.float32)


def _in_batches(starts: np.ndarray) -> list[np.ndarray]:
    return np.split(starts, range(BATCH, len(starts), BATCH))
