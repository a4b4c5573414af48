"""Whether silencing a group of units harms an output more than silencing random ones."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from roadsight.core.model import Floats, Pixels, VideoModel
from roadsight.core.progress import progress
from roadsight.core.running import batch_size, mean_outputs
from roadsight.probing.classes import MOTOR_LIKE, STEER_LIKE
from roadsight.probing.layers import Layer, Tap, recording
from roadsight.probing.units import clearest_first

COLUMNS = [
    "group",
    "units",
    "silenced",
    "output",
    "harm",
    "random_harm",
    "random_harm_max",
    "p",
    "harm_of_all",
]
RANDOM_DRAWS = 19
"""The fewest that can give p = 0.05."""
MOST_RANDOM_HARM, FEWEST_SILENCED = 0.25, 4


def silence_groups(
    model: VideoModel,
    layers: Sequence[Layer],
    units: pd.DataFrame,
    windows: Sequence[Pixels],
    rng: np.random.Generator,
    device: str,
) -> pd.DataFrame:
    """Harm is the mean squared change of an output, over its variance between windows.

    A silenced unit is held at its mean, since zero would also take away a bias that later layers
    rely on. Random groups take as many responsive units from each layer as the real one does.
    Where they too would wreck the outputs, nothing could be learned, so only the clearest half,
    quarter and so on of the group is silenced.
    """
    step = batch_size(model.spec, device)
    batches = [np.stack(windows[at : at + step]) for at in range(0, len(windows), step)]

    def run() -> Floats:
        return np.concatenate([mean_outputs(model, batch) for batch in batches])

    with recording(layers, signed=True) as take:
        intact = run()
        means = take().mean(axis=0)
    variance = np.where(intact.var(axis=0) > 0, intact.var(axis=0), np.nan)
    eligible = units["hidden"] & units["responsive"]
    pools = [np.flatnonzero(eligible & (units["layer"] == layer.name)) for layer in layers]

    def harm_of(members: pd.Index, *, at_random: bool = False) -> Floats:
        chosen = units.index.isin(members)
        for pool in pools if at_random else []:
            chosen[pool] = rng.permutation(chosen[pool])
        with _silenced(layers, chosen, means):
            return ((run() - intact) ** 2).mean(axis=0) / variance

    rows = []
    for name in (STEER_LIKE, MOTOR_LIKE):
        members = group = clearest_first(units, name)
        if group.empty:
            continue
        with progress(f"Silencing {name} units", RANDOM_DRAWS) as advance:
            while len(members) >= 2 * FEWEST_SILENCED and any(
                harm_of(members, at_random=True) > MOST_RANDOM_HARM
            ):
                members = members[: len(members) // 2]
            random = np.empty((RANDOM_DRAWS, len(model.outputs)))
            for draw in random:
                draw[:] = harm_of(members, at_random=True)
                advance(1)
        harm = harm_of(members)
        p = (1 + RANDOM_DRAWS - (random < harm).sum(axis=0)) / (1 + RANDOM_DRAWS)
        columns = harm, np.median(random, axis=0), random.max(axis=0), p, harm_of(group)
        for row in zip(model.outputs, *columns, strict=True):
            rows.append((name, len(group), len(members), *row))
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
