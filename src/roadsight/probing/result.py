"""What a probe found."""

from dataclasses import dataclass, field

import pandas as pd

from roadsight.core.model import InputSpec, Pixels
from roadsight.probing import silencing, units
from roadsight.probing.conditions import Condition
from roadsight.probing.fields import ReceptiveField
from roadsight.probing.verdicts import Verdict


@dataclass(repr=False)
class ProbeResult:
    spec: InputSpec
    slopes: pd.DataFrame
    """Over all the windows probed."""
    slopes_by_set: pd.DataFrame
    """The same columns, and `set`: `selected` or `unselected`."""
    verdicts: dict[str, Verdict]
    windows: pd.DataFrame
    """A row for each window kept: `recording`, `start_s`, `label`, `set` and `motion_px`."""
    responses: pd.DataFrame
    """A row for each window, condition and output, with its `unchanged` and `changed` values."""
    selection: str
    """How many windows were kept, and why others were not."""
    examples: dict[Condition, Pixels]
    skipped: list[str]
    """What was not run, and why."""
    cautions: list[str]
    units: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=units.COLUMNS))
    silencing: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=silencing.COLUMNS))
    fields: list[ReceptiveField] = field(default_factory=list)

    @property
    def layers(self) -> pd.DataFrame:
        """The share of each class of unit, by layer."""
        return units.shares_by_layer(self.units)

    def __repr__(self) -> str:
        verdicts = [
            f"{one.output}: {one.rests_on}{f' ({one.accuracy})' * bool(one.accuracy)}. {one.reason}"
            for one in self.verdicts.values()
        ]
        return "\n".join([self.selection, *(f"Skipped. {why}" for why in self.skipped), *verdicts])
