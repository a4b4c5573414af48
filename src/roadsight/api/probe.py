"""Probing a video model for motion."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from roadsight.api.models import model_name, open_model
from roadsight.arguments import as_list, public
from roadsight.devices import choose_device
from roadsight.errors import InputError, warn
from roadsight.inspection.probe import slopes
from roadsight.inspection.probe.conditions import SPEEDS
from roadsight.inspection.probe.result import ProbeResult
from roadsight.inspection.probe.run import run_probe
from roadsight.model import VideoModel
from roadsight.outputs.checks import check_output_folder
from roadsight.outputs.record import publish
from roadsight.recordings.base import Recording
from roadsight.recordings.find import distinct_names, files_in, find_media
from roadsight.recordings.logs.videos import TABLE_SUFFIXES
from roadsight.recordings.open import open_recording
from roadsight.storage import PathLike
from roadsight.tables.writer import table_bytes

Source = PathLike | Recording

_DEMO_SECONDS = 1200
_DEMO_SEED = 9000
"""Far from the seeds that `demo` was trained on."""


@public
def probe(
    model: PathLike | VideoModel,
    recordings: Source | Iterable[Source] = (),
    *,
    out: PathLike | None = None,
    windows: int = 60,
    speeds: Sequence[float] = SPEEDS,
    interpolate: bool = True,
    units: bool = True,
    fields: Sequence[str] = (),
    seed: int = 0,
    device: str = "auto",
) -> ProbeResult:
    """Find whether each output rests on optical flow, variance over time, stereo or appearance.

    `model` is `demo`, `starter`, a model file or a `VideoModel`, and `recordings` are videos,
    folders of them or driving logs; `demo` needs none. Slowed clips are interpolated, or with
    `interpolate=False` take the nearest real frames. `units=False` leaves out the hidden units,
    and `fields` names the ones to draw, as `LAYER:CHANNEL`.
    """
    check_output_folder(out, [])
    opened = _open_recordings(as_list(recordings))
    if not opened:
        if model != "demo":
            raise InputError("give a video or a driving log to probe with; only demo needs none.")
        from roadsight.recordings.world.drive import WorldDrive

        opened = [WorldDrive(seconds=_DEMO_SECONDS, seed=_DEMO_SEED + seed)]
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
        _write(result, model_name(model), Path(out))
    return result


def _open_recordings(sources: Sequence[Source]) -> list[Recording]:
    given = [source for source in sources if isinstance(source, Recording)]
    by_path: dict[Path, Recording] = {}
    for path in (Path(source) for source in sources if not isinstance(source, Recording)):
        try:
            by_path[path.resolve()] = open_recording(path)
        except InputError as not_a_log:
            if not path.is_dir() or files_in(path, TABLE_SUFFIXES):
                raise
            try:
                videos = find_media(path)
            except InputError:
                raise not_a_log from None
            by_path |= {video.resolve(): open_recording(video) for video in videos}
    if len({one.name for one in by_path.values()}) < len(by_path):
        for one, name in zip(by_path.values(), distinct_names(list(by_path)), strict=True):
            one.name = name
    return [*given, *by_path.values()]


def _write(result: ProbeResult, name: str, folder: Path) -> None:
    from roadsight.reports.probe import probe_report

    verdicts = [(one.output, one.rests_on, one.reason) for one in result.verdicts.values()]
    tables = {
        "slopes": result.slopes[slopes.COLUMNS].round(4),
        "verdicts": pd.DataFrame(verdicts, columns=["output", "verdict", "reason"]),
        "responses": result.responses,
        "units": result.units.round(3),
        "silencing": result.silencing.round(5),
    }
    results = {f"{table}.csv": table_bytes(rows) for table, rows in tables.items()}
    publish(folder, "probe", results | {"report.html": probe_report(result, name)})
