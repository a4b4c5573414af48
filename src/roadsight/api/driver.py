"""Training, evaluating, running and exporting driving networks."""

from pathlib import Path
from typing import Any

import pandas as pd

from roadsight.core import defaults
from roadsight.core.arguments import as_list, public
from roadsight.core.extras import require_extra
from roadsight.core.storage import PathLike, json_bytes
from roadsight.driver import prediction
from roadsight.driver.metrics import score_controls
from roadsight.driver.model import DriverModel
from roadsight.driver.settings import STEPS, Settings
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
from roadsight.recordings.open import Source, Sources, open_logs, open_recording
from roadsight.tables.writer import table_bytes, write_table


@public
def train_driver(
    logs: Sources,
    *,
    out: PathLike | None = None,
    minutes: float | None = None,
    epochs: float | None = None,
    network: defaults.Architecture = defaults.NETWORK,
    mono: bool = False,
    mirror: bool = True,
    frame_rate: float | None = None,
    seed: int = defaults.SEED,
    device: str = defaults.DEVICE,
) -> DriverModel:
    """Train on logs. The model's `training["held_out"]` has its scores on held-out stretches.

    Args:
        logs: driving logs.
        out: the model's file. A checkpoint beside it lets the same call continue a stopped run.
        minutes, epochs: training ends at whichever comes first.
        network: `squeezenet` reads ten frames, and `early` two.
        mono, mirror: use only the left camera; also train on mirror images.
        frame_rate: by default the logs' own, at most 30.
        seed: for every random choice.
        device: `auto`, `cpu`, `cuda` or `mps`.
    """
    require_extra("training a driving network")
    from roadsight.driver.checkpoint import checkpoint_path
    from roadsight.driver.training import train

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
        return train(open_logs(sources), settings, device=device)
    check_model_output(out, *sources)
    checkpoint = checkpoint_path(out)
    model = train(open_logs(sources), settings, device=device, checkpoint=checkpoint)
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
    device: str = defaults.DEVICE,
) -> dict[str, Any]:
    """Score a model on the windows of a log that share no frame with its training.

    Args:
        model, log: a driving model or its file, and a driving log.
        out: a folder for metrics.json, predictions.csv and report.html.
        include_seen: also score frames that training used.
        device: `auto`, `cpu`, `cuda` or `mps`.
    """
    check_output_folder(out, ["predictions.csv"], log, *_own_table(log))
    driver, recording = _model(model, device), open_logs([log])[0]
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
    device: str = defaults.DEVICE,
) -> pd.DataFrame:
    """A row a window: its last frame's `time_s`, each control's mean, then its ten steps.

    Args:
        model, recording: a driving model or its file, and a log or a video.
        out: a file for the table.
        device: `auto`, `cpu`, `cuda` or `mps`.
    """
    check_table_output(out, model, recording, *_own_table(recording))
    rows = _table(prediction.forecast(_model(model, device), open_recording(recording)))
    if out is not None:
        write_table(rows, out)
    return rows


@public
def export_driver(model: PathLike | DriverModel, *, out: PathLike) -> None:
    """Save a model as ONNX, with a TOML file of the same name that declares its input.

    Args:
        model, out: a driving model or its file, and the ONNX file to write.
    """
    require_extra("exporting a driving network", "torch", "onnxscript")
    from roadsight.driver.export import export_onnx

    check_output(out, model)
    export_onnx(_model(model, "cpu"), Path(out))


def _model(model: PathLike | DriverModel, device: str) -> DriverModel:
    if isinstance(model, DriverModel):
        return model if device == "auto" else model.to(device)
    return DriverModel.load(model, device=device)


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
