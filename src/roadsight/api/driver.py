"""Training, evaluating, running and exporting driving networks."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from roadsight.arguments import as_list, public
from roadsight.driver import prediction
from roadsight.driver.checkpoint import checkpoint_path
from roadsight.driver.metrics import score_controls
from roadsight.driver.model import DriverModel
from roadsight.driver.networks import STEPS, Architecture
from roadsight.driver.settings import Settings
from roadsight.driver.training import train
from roadsight.outputs.checks import (
    check_model_output,
    check_output,
    check_output_folder,
    check_table_output,
)
from roadsight.outputs.record import publish
from roadsight.recordings.base import CONTROLS, Recording
from roadsight.recordings.find import files_in
from roadsight.recordings.logs.donkey import is_tub
from roadsight.recordings.logs.videos import TABLE_SUFFIXES, table_for
from roadsight.recordings.open import open_logs, open_recording
from roadsight.storage import PathLike, json_bytes
from roadsight.tables.writer import table_bytes, write_table

Source = PathLike | Recording


@public
def train_driver(
    logs: Source | Iterable[Source],
    *,
    out: PathLike | None = None,
    minutes: float | None = None,
    epochs: float | None = None,
    network: Architecture = "squeezenet",
    mono: bool = False,
    mirror: bool = True,
    frame_rate: float | None = None,
    seed: int = 0,
    device: str = "auto",
) -> DriverModel:
    """Train on logs. The model's `training["held_out"]` has its scores on held-out stretches.

    Training ends after `minutes` or `epochs`, whichever comes first. With `out`, a checkpoint is
    kept beside that file, and the same call continues a run that was stopped.
    """
    settings = Settings(
        minutes=minutes,
        epochs=epochs,
        network=network,
        mono=mono,
        mirror=mirror,
        frame_rate=frame_rate,
        seed=seed,
    )
    sources = as_list(logs)
    if out is None:
        return train(_logs(sources), settings, device=device)
    check_model_output(out, *sources)
    checkpoint = checkpoint_path(out)
    model = train(_logs(sources), settings, device=device, checkpoint=checkpoint)
    model.save(out)
    checkpoint.unlink(missing_ok=True)
    return model


@public
def evaluate_driver(
    model: PathLike | DriverModel,
    log: Source,
    *,
    out: PathLike | None = None,
    include_seen: bool = False,
    device: str = "auto",
) -> dict[str, Any]:
    """Score a model on the windows of a log that share no frame with its training.

    `out` gets metrics.json, predictions.csv and report.html.
    """
    check_output_folder(out, ["predictions.csv"], log, *_own_table(log))
    driver, recording = _model(model, device), _logs([log])[0]
    result = prediction.compare(driver, recording, include_seen=include_seen)
    metrics = {
        "version": 1,
        "model": driver.architecture if isinstance(model, DriverModel) else Path(model).name,
        "log": recording.name,
        "frame_rate": driver.frame_rate,
        "include_seen": include_seen,
        "windows_left_out": result.left_out,
        **score_controls(result.predicted, result.truth, driver.means),
    }
    if out is not None:
        from roadsight.reports.driver import driver_report  # Matplotlib is slow to import

        rows = _table(result)
        for index, name in enumerate(CONTROLS):
            rows.insert(3 + index, f"true_{name}", result.truth[:, index].mean(1).round(6))
        results = {
            "predictions.csv": table_bytes(rows),
            "report.html": driver_report(rows, metrics),
            "metrics.json": json_bytes(metrics),
        }
        publish(out, "driver evaluate", results)
    return metrics


@public
def predict_driver(
    model: PathLike | DriverModel,
    recording: Source,
    *,
    out: PathLike | None = None,
    device: str = "auto",
) -> pd.DataFrame:
    """A row a window: its last frame's `time_s`, each control's mean, then its ten steps."""
    check_table_output(out, model, recording, *_own_table(recording))
    opened = recording if isinstance(recording, Recording) else open_recording(recording)
    rows = _table(prediction.forecast(_model(model, device), opened))
    if out is not None:
        write_table(rows, out)
    return rows


@public
def export_driver(model: PathLike | DriverModel, *, out: PathLike) -> None:
    """Save a model as ONNX, with a TOML file of the same name that declares its input."""
    from roadsight.driver.export import export_onnx

    check_output(out, model)
    export_onnx(_model(model, "cpu"), Path(out))


def _model(model: PathLike | DriverModel, device: str) -> DriverModel:
    if isinstance(model, DriverModel):
        return model if device == "auto" else model.to(device)
    return DriverModel.load(model, device=device)


def _logs(sources: list[Source]) -> list[Recording]:
    opened = [source for source in sources if isinstance(source, Recording)]
    return opened + open_logs([source for source in sources if not isinstance(source, Recording)])


def _own_table(log: Source) -> list[Path]:
    """The files that hold the controls of a log that is given as a folder or a video."""
    if isinstance(log, Recording) or is_tub(path := Path(log)):
        return []
    tables = files_in(path, {*TABLE_SUFFIXES, ".txt"}) if path.is_dir() else [table_for(path)]
    return [table for table in tables if table and not _holds_predictions(table)]


def _holds_predictions(table: Path) -> bool:
    with table.open("rb") as file:
        return b"steer_10" in file.readline(1000)


def _table(result: prediction.Forecast) -> pd.DataFrame:
    columns = {"time_s": result.times_s}
    for index, name in enumerate(CONTROLS):
        columns[name] = result.predicted[:, index].mean(1)
    for index, name in enumerate(CONTROLS):
        columns |= {f"{name}_{k + 1}": result.predicted[:, index, k] for k in range(STEPS)}
    return pd.DataFrame(columns, dtype=float).round(6)
