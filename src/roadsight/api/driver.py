"""Training, evaluating, running and exporting driving networks."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from roadsight.arguments import as_list, expands_home
from roadsight.driver import prediction
from roadsight.driver.metrics import score_controls
from roadsight.driver.model import DriverModel
from roadsight.driver.networks import STEPS, Architecture
from roadsight.driver.settings import Settings
from roadsight.driver.training import train
from roadsight.errors import InputError
from roadsight.recordings.base import CONTROLS, Recording
from roadsight.recordings.open import open_logs, open_recording
from roadsight.storage import PathLike, check_output, check_output_folder, write_json
from roadsight.tables.writer import check_table_output, write_table

Source = PathLike | Recording


@expands_home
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
    _check_output(out, *sources)
    checkpoint = Path(f"{out}.checkpoint")
    model = train(_logs(sources), settings, device=device, checkpoint=checkpoint)
    model.save(out)
    checkpoint.unlink(missing_ok=True)
    return model


@expands_home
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
    check_output_folder(out, ["predictions.csv"], log)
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
        from roadsight.reports.driver import write_driver_report  # Matplotlib is slow to import

        rows = _table(result)
        for index, name in enumerate(CONTROLS):
            rows.insert(3 + index, f"true_{name}", result.truth[:, index].mean(1).round(6))
        write_table(rows, Path(out) / "predictions.csv")
        write_driver_report(Path(out) / "report.html", rows, metrics)
        write_json(Path(out) / "metrics.json", metrics)
    return metrics


@expands_home
def predict_driver(
    model: PathLike | DriverModel,
    recording: Source,
    *,
    out: PathLike | None = None,
    device: str = "auto",
) -> pd.DataFrame:
    """A row a window: its last frame's `time_s`, each control's mean, then its ten steps."""
    if out is not None:
        _check_output(out, model, recording)
        check_table_output(out)
    opened = recording if isinstance(recording, Recording) else open_recording(recording)
    rows = _table(prediction.forecast(_model(model, device), opened))
    if out is not None:
        write_table(rows, out)
    return rows


@expands_home
def export_driver(model: PathLike | DriverModel, *, out: PathLike) -> None:
    """Save a model as ONNX, with a TOML file of the same name that declares its input."""
    from roadsight.driver.export import export_onnx

    _check_output(out, model)
    export_onnx(_model(model, "cpu"), Path(out))


def _model(model: PathLike | DriverModel, device: str) -> DriverModel:
    if isinstance(model, DriverModel):
        return model if device == "auto" else model.to(device)
    return DriverModel.load(model, device=device)


def _logs(sources: list[Source]) -> list[Recording]:
    opened = [source for source in sources if isinstance(source, Recording)]
    return opened + open_logs([source for source in sources if not isinstance(source, Recording)])


def _check_output(out: PathLike, *inputs: object) -> None:
    """Any file in a log's folder may belong to the log, unless it is a model."""
    check_output(out, *inputs)
    target = Path(out).resolve()
    given = [Path(one).resolve() for one in inputs if isinstance(one, str | os.PathLike)]
    if target.parent in given and target.exists() and target.suffix != ".safetensors":
        raise InputError(f"{out}: this file is, or may be, part of the input; write elsewhere.")


def _table(result: prediction.Forecast) -> pd.DataFrame:
    columns = {"time_s": result.times_s}
    for index, name in enumerate(CONTROLS):
        columns[name] = result.predicted[:, index].mean(1)
    for index, name in enumerate(CONTROLS):
        columns |= {f"{name}_{k + 1}": result.predicted[:, index, k] for k in range(STEPS)}
    return pd.DataFrame(columns, dtype=float).round(6)
