"""The hidden units' profiles and classes, and which of them to draw."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from roadsight.core.model import Floats
from roadsight.probing.classes import CLASSES, MOTOR_LIKE, STEER_LIKE, classify
from roadsight.probing.conditions import FROZEN, REVERSED, Condition
from roadsight.probing.fits import fit_line
from roadsight.probing.layers import Layer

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


def clearest_first(units: pd.DataFrame, name: str) -> pd.Index:
    """The hidden units of a class, by how near their frozen and reversed slopes are to ideal."""
    own = units[units["hidden"] & (units["class"] == name)]
    ideal = {STEER_LIKE: -1, MOTOR_LIKE: 1}[name]
    distance = own[profile_column(FROZEN)].abs() + (own[profile_column(REVERSED)] - ideal).abs()
    return distance.sort_values(kind="stable").index


def units_to_draw(units: pd.DataFrame) -> list[str]:
    """The first layer's units that most need motion, and the clearest early one of each class."""
    live = units[units["responsive"] & units["hidden"]]
    layers = live["layer"].unique()
    first = live[live["layer"].isin(layers[:1])]
    chosen = list(first[profile_column(FROZEN)].abs().nsmallest(_FIRST_LAYER_FIELDS).index)
    # The fields of late layers cover the picture and look like noise.
    early = live[live["layer"].isin(layers[1 : 2 + len(layers) // 4])]
    for name in (STEER_LIKE, MOTOR_LIKE):
        chosen += list(clearest_first(early, name)[:1])
    return [f"{units['layer'][row]}:{units['channel'][row]}" for row in chosen]
