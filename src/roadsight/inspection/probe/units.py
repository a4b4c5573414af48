"""The hidden units' profiles and classes, and which of them to draw."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from roadsight.inspection.probe.classes import CLASSES, MOTOR_LIKE, STEER_LIKE, classify
from roadsight.inspection.probe.conditions import FROZEN, REVERSED, Condition
from roadsight.inspection.probe.fits import fit_line
from roadsight.inspection.probe.layers import Layer
from roadsight.model import Floats

COLUMNS = ["layer", "channel", "hidden", "responsive", "class"]
_FIRST_LAYER_FIELDS = 4


def profile_column(condition: Condition) -> str:
    return f"slope_{condition.speed:g}_{condition.order}_{condition.stereo}"


def describe_units(
    layers: Sequence[Layer], sums: Floats, conditions: Sequence[Condition]
) -> pd.DataFrame:
    """A row for each unit: `COLUMNS`, then its slope in each condition."""
    profiles = fit_line(sums)
    any_hidden = any(layer.hidden for layer in layers)
    units = pd.DataFrame(
        [
            (layer.name, channel, layer.hidden or not any_hidden)
            for layer in layers
            for channel in range(layer.channels)
        ],
        columns=COLUMNS[:3],
    )
    units["responsive"] = np.isfinite(profiles.slope[0])
    units["class"] = classify(profiles, conditions)
    names = [profile_column(condition) for condition in conditions[1:]]
    return units.join(pd.DataFrame(profiles.slope[1:].T, columns=names))


def shares_by_layer(units: pd.DataFrame) -> pd.DataFrame:
    """For each layer, its number of `units` and the share of them in each class."""
    in_class = pd.DataFrame({name: units["class"] == name for name in CLASSES})
    by_layer = in_class.groupby(units["layer"], sort=False)
    return by_layer.mean().assign(units=by_layer.size()).reset_index()[["layer", "units", *CLASSES]]


def units_to_draw(units: pd.DataFrame) -> list[str]:
    """The first layer's units that most need motion, and the clearest later one of each class."""
    units = units[units["responsive"] & units["hidden"]]
    if units.empty:
        return []
    frozen, backwards = units[profile_column(FROZEN)].abs(), units[profile_column(REVERSED)]
    first = units["layer"] == units["layer"].iloc[0]
    chosen = list(frozen[first].nsmallest(_FIRST_LAYER_FIELDS).index)
    for name, ideal in [(STEER_LIKE, -1), (MOTOR_LIKE, 1)]:
        distance = frozen + (backwards - ideal).abs()
        chosen += list(distance[~first & (units["class"] == name)].nsmallest(1).index)
    return [f"{units['layer'][row]}:{units['channel'][row]}" for row in chosen]
