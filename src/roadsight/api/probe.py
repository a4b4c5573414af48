"""Probing a video model for motion."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from roadsight.api.models import model_name, open_model
from roadsight.core import defaults
from roadsight.core.arguments import as_list, public
from roadsight.core.devices import choose_device
from roadsight.core.errors import InputError, warn
from roadsight.core.extras import require_extra
from roadsight.core.model import Pixels, VideoModel
from roadsight.core.model_files import is_built_in
from roadsight.core.storage import PathLike
from roadsight.driver.model import BUILT_IN
from roadsight.outputs.checks import check_output_folder
from roadsight.outputs.record import publish
from roadsight.recordings.base import Recording
from roadsight.recordings.open import Sources, of_known_speed, open_recordings
from roadsight.simulator.drive import WorldDrive
from roadsight.simulator.expert import demonstration
from roadsight.tables.writer import table_bytes

if TYPE_CHECKING:
    from roadsight.probing.result import ProbeResult

_TALLEST_UNREADABLE_PX = 96
_DEMO_SECONDS = 1200
_DEMO_SEED = 9000
"""Far from the seeds that `demo` and `pilot` were trained on."""


@public
def probe(
    model: PathLike | VideoModel,
    recordings: Sources = (),
    *,
    out: PathLike | None = None,
    windows: int = defaults.PROBED_WINDOWS,
    speeds: Sequence[float] = defaults.SPEEDS,
    interpolate: bool = True,
    units: bool = True,
    fields: Sequence[str] = (),
    blur: bool = True,
    frame_rate: float | None = None,
    seed: int = defaults.SEED,
    device: str = defaults.DEVICE,
) -> "ProbeResult":
    """Find whether each output rests on optical flow, variance over time, stereo or appearance.

    Args:
        model: `demo`, `pilot`, `starter`, a model file or a `VideoModel`.
        recordings: videos, folders of them or driving logs. `demo` and `pilot` need none.
        out: a folder for the tables and report.html.
        windows: how many to probe. Where controls are logged, there are two sets of this size.
        speeds: the multiples of their speed to try.
        interpolate: slow clips by interpolation, not with the nearest real frames.
        units, fields: whether to study hidden units, and which to draw, as `LAYER:CHANNEL`.
        blur: whether faces and number plates in the report are made unreadable.
        frame_rate: the rate at which frames were taken, for raw video, time-lapses and folders.
        seed: for every random choice.
        device: `auto`, `cpu`, `cuda` or `mps`.
    """
    check_output_folder(out, [])
    require_extra("probing", "torch", "sklearn")
    from roadsight.probing.run import run_probe

    given = open_recordings(recordings, frame_rate, video_logs=True)
    opened = of_known_speed(given) or [_own_world(model, seed)]
    probed = open_model(model, device=device)
    result = run_probe(
        probed,
        opened,
        windows=windows,
        speeds=as_list(speeds),
        interpolate=interpolate,
        units=units,
        fields=as_list(fields),
        seed=seed,
        device=choose_device(device),
    )
    for caution in result.cautions:
        warn(caution)
    if out is not None:
        _write(_blurred(result) if blur else result, model_name(model), Path(out))
    return result


def _own_world(model: PathLike | VideoModel, seed: int) -> Recording:
    if not (isinstance(model, str) and model in BUILT_IN and is_built_in(model)):
        raise InputError(
            "give a video or a driving log to probe with; only demo and pilot need none."
        )
    return (demonstration if model == "pilot" else WorldDrive)(_DEMO_SECONDS, _DEMO_SEED + seed)


def _blurred(result: "ProbeResult") -> "ProbeResult":
    """Each frame is looked at, since stimuli jump about in time."""
    from roadsight.privacy.blur import blurred_still

    def each(clip: Pixels) -> Pixels:
        if clip.shape[2] <= _TALLEST_UNREADABLE_PX:
            return clip
        return np.array([list(map(blurred_still, cameras)) for cameras in clip])

    return replace(
        result,
        examples={name: each(clip) for name, clip in result.examples.items()},
        fields=[replace(field, pixels=each(field.pixels)) for field in result.fields],
    )


def _write(result: "ProbeResult", name: str, folder: Path) -> None:
    from roadsight.probing import slopes
    from roadsight.probing.selection import SETS
    from roadsight.reports.probe import probe_report

    verdicts = [
        {"output": one.output, "verdict": one.rests_on, "reason": one.reason, "r2": one.r2}
        | {f"{name}_verdict": one.by_set[name].rests_on if one.by_set else None for name in SETS}
        for one in result.verdicts.values()
    ]
    tables = {
        "slopes": result.slopes[slopes.COLUMNS].round(4),
        "slopes_by_set": result.slopes_by_set[["set", *slopes.COLUMNS]].round(4),
        "verdicts": pd.DataFrame(verdicts).round(3),
        "responses": result.responses,
        "units": result.units.round(3),
        "silencing": result.silencing.round(5),
    }
    results = {f"{table}.csv": table_bytes(rows) for table, rows in tables.items()}
    publish(folder, "probe", results | {"report.html": probe_report(result, name)})
