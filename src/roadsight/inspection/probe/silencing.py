"""Whether silencing a group of units harms an output more than silencing random ones."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from roadsight.inspection.probe.classes import MOTOR_LIKE, STEER_LIKE
from roadsight.inspection.probe.layers import Layer, Tap, recording
from roadsight.inspection.probe.running import batch_size, mean_outputs
from roadsight.model import Floats, Pixels, VideoModel
from roadsight.progress import progress

COLUMNS = ["group", "units", "output", "harm", "random_harm", "random_harm_max", "p"]
RANDOM_DRAWS = 19
"""The fewest that can give p = 0.05."""


def silence_groups(
    model: VideoModel,
    layers: Sequence[Layer],
    units: pd.DataFrame,
    windows: Sequence[Pixels],
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Harm is the mean squared change of an output, over its variance between windows.

    A silenced unit is held at its mean, since zero would also take away a bias that later layers
    rely on. Random groups take as many responsive units from each layer as the real one does.
    """
    step = batch_size(model.spec)
    batches = [np.stack(windows[at : at + step]) for at in range(0, len(windows), step)]

    def run() -> Floats:
        return np.concatenate([mean_outputs(model, batch) for batch in batches])

    with recording(layers, signed=True) as take:
        intact = run()
        means = take().mean(axis=0)
    variance = np.where(intact.var(axis=0) > 0, intact.var(axis=0), np.nan)
    eligible = (units["hidden"] & units["responsive"]).to_numpy()
    groups = {
        name: eligible & (units["class"] == name).to_numpy() for name in (STEER_LIKE, MOTOR_LIKE)
    }
    groups = {name: group for name, group in groups.items() if group.any()}
    pools = [np.flatnonzero(eligible & (units["layer"] == layer.name)) for layer in layers]
    rows = []
    with progress("Silencing units", len(groups) * (1 + RANDOM_DRAWS)) as advance:
        for name, group in groups.items():
            harms = []
            for draw in range(1 + RANDOM_DRAWS):
                chosen = group.copy()
                for pool in pools if draw else []:
                    chosen[pool] = rng.permutation(group[pool])
                with _silenced(layers, chosen, means):
                    harms.append(((run() - intact) ** 2).mean(axis=0) / variance)
                advance(1)
            for output, (harm, *random) in zip(model.outputs, np.transpose(harms), strict=True):
                p = 1 - np.sum(np.less(random, harm)) / (1 + RANDOM_DRAWS)
                rows.append(
                    (name, group.sum(), output, harm, np.median(random), max(random), round(p, 3))
                )
    return pd.DataFrame(rows, columns=COLUMNS)


@contextmanager
def _silenced(layers: Sequence[Layer], chosen: NDArray[np.bool_], means: Floats) -> Iterator[None]:
    def hold(tap: Tap, own: NDArray[np.bool_], level: Floats) -> Any:
        def change(values: torch.Tensor) -> None:
            by_channel = values.movedim(tap.axis, -1)
            by_channel.mul_(values.new_tensor(~own)).add_(values.new_tensor(level * own))

        return tap.hook(change)

    edges = np.cumsum([layer.channels for layer in layers])[:-1]
    with ExitStack() as hooks:
        shares = zip(layers, np.split(chosen, edges), np.split(means, edges), strict=True)
        for layer, own, level in shares:
            for tap in layer.taps if own.any() else []:
                hooks.enter_context(hold(tap, own, level))
        yield
