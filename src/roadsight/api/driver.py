"""Training, evaluating, running and exporting driving networks, and letting them drive."""

from pathlib import Path
from typing import Any

import pandas as pd

from roadsight.api.models import model_name, open_model
from roadsight.closed_loop.filming import film
from roadsight.closed_loop.run import DriveResult, run_drive
from roadsight.core import defaults
from roadsight.core.arguments import as_list, public
from roadsight.core.devices import choose_device
from roadsight.core.extras import require_extra
from roadsight.core.model import VideoModel
from roadsight.core.storage import PathLike, json_bytes
from roadsight.driver.controls import require_driver
from roadsight.driver.metrics import score_controls
from roadsight.driver.model import DriverModel
from roadsight.driver.prediction import Forecast, Predictor
from roadsight.driver.schooling import schooling_of
from roadsight.driver.settings import DRIVEN_MINUTES, PAPER_SIZE, Settings
from roadsight.outputs.checks import (
    check_model_output,
    check_output,
    check_output_folder,
    check_table_output,
)
from roadsight.outputs.record import publish
from roadsight.recordings.base import Recording
from roadsight.recordings.logs.donkey import is_tub
from roadsight.recordings.logs.videos import TABLE_SUFFIXES, table_for, tables_in
from roadsight.recordings.open import Source, Sources, of_known_speed, open_logs, open_recording
from roadsight.simulator.courses import require_length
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
    height: int = PAPER_SIZE[0],
    width: int = PAPER_SIZE[1],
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
        height, width: the size that pictures are stretched to. Half of each trains much faster.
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
        size=(height, width),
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
    model: PathLike | VideoModel,
    log: Source,
    *,
    out: PathLike | None = None,
    include_seen: bool = False,
    device: str = defaults.DEVICE,
) -> dict[str, Any]:
    """Score a model on the windows of a log that share no frame with its training.

    Args:
        model, log: any model that `probe` takes and that gives steer or throttle, and a log.
        out: a folder for metrics.json, predictions.csv and report.html.
        include_seen: also score frames that training used.
        device: `auto`, `cpu`, `cuda` or `mps`.
    """
    check_output_folder(out, ["predictions.csv"], log, *_own_table(log))
    driver, recording = _driver(model, device), open_logs([log])[0]
    schooling = schooling_of(driver)
    predictor = Predictor(driver, recording, choose_device(device))
    result = predictor.compare(None if include_seen else schooling)
    metrics = {
        "version": 1,
        "model": model_name(model),
        "log": recording.name,
        "frame_rate": predictor.frame_rate,
        "include_seen": include_seen,
        "training_known": schooling is not None,
        "windows_left_out": result.left_out,
        **score_controls(result.predicted, result.truth, schooling.means if schooling else {}),
    }
    if out is not None:
        from roadsight.reports.driver import driver_report  # Matplotlib is slow to import

        rows = _table(result)
        for place, (name, truth) in enumerate(result.truth.items(), 1 + len(result.truth)):
            rows.insert(place, f"true_{name}", truth.mean(1).round(6))
        results = {
            "predictions.csv": table_bytes(rows),
            "report.html": driver_report(rows, metrics, result.ahead_s),
            "metrics.json": json_bytes(metrics),
        }
        publish(out, "driver evaluate", results)
    return metrics


@public
def predict_driver(
    model: PathLike | VideoModel,
    recording: Source,
    *,
    out: PathLike | None = None,
    frame_rate: float | None = None,
    device: str = defaults.DEVICE,
) -> pd.DataFrame:
    """A row a window: its last frame's `time_s`, each control's mean, then its steps.

    Args:
        model, recording: as for `evaluate_driver`; a video with no controls will do.
        out: a file for the table.
        frame_rate: the rate at which frames were taken, for raw video, time-lapses and folders.
        device: `auto`, `cpu`, `cuda` or `mps`.
    """
    check_table_output(out, model, recording, *_own_table(recording))
    (opened,) = of_known_speed([open_recording(recording, frame_rate)])
    predictor = Predictor(_driver(model, device), opened, choose_device(device))
    rows = _table(predictor.forecast())
    if out is not None:
        write_table(rows, out)
    return rows


@public
def drive(
    model: PathLike | VideoModel,
    *,
    out: PathLike | None = None,
    minutes: float = DRIVEN_MINUTES,
    seed: int = defaults.SEED,
    probe: bool = False,
    device: str = defaults.DEVICE,
) -> DriveResult:
    """Let a model drive a road that no log shows. The result has `metrics`, `table` and `path`.

    Args:
        model: `pilot`, or any model that `probe` takes and that gives steer.
        out: a folder for metrics.json, path.csv, drive.mp4 and report.html.
        minutes, seed: how long it drives, and on which road.
        probe: drive again with motion and stereo changed, to find which cues it needs.
        device: `auto`, `cpu`, `cuda` or `mps`.
    """
    check_output_folder(out, ["drive.mp4"])
    require_length(60 * minutes)
    driver = open_model(model, device=device)
    result = run_drive(driver, model_name(model), seed=seed, seconds=60 * minutes, probe=probe)
    if out is not None:
        from roadsight.reports.drive import drive_report

        videos = film(result)
        results = {
            "path.csv": table_bytes(result.path.round(4)),
            "drive.mp4": videos["model"],
            "report.html": drive_report(result, videos),
            "metrics.json": json_bytes(result.metrics),
        }
        publish(out, "driver drive", results)
    return result


@public
def export_driver(model: PathLike | DriverModel, *, out: PathLike, donkeycar: bool = False) -> None:
    """Save a model as ONNX, with a TOML file of the same name that declares its input.

    Args:
        model, out: a driving network that roadsight trained, and the ONNX file to write.
        donkeycar: also write roadsight_pilot.py beside it, a part for Donkeycar's manage.py.
    """
    require_extra("exporting a driving network", "torch", "onnxscript")
    from roadsight.driver.export import export_onnx, write_donkeycar_part

    check_output(out, model)
    network = model if isinstance(model, DriverModel) else DriverModel.load(model, device="cpu")
    export_onnx(network, Path(out))
    if donkeycar:
        write_donkeycar_part(Path(out).parent)


def _driver(model: PathLike | VideoModel, device: str) -> VideoModel:
    opened = open_model(model, device=device)
    require_driver(opened, model_name(model))
    return opened


def _own_table(log: Source) -> list[Path]:
    """The files that hold the controls of a log that is given as a folder or a video."""
    if isinstance(log, Recording) or is_tub(path := Path(log)):
        return []
    tables = tables_in(path, {*TABLE_SUFFIXES, ".txt"}) if path.is_dir() else [table_for(path)]
    return list(filter(None, tables))


def _table(result: Forecast) -> pd.DataFrame:
    columns = {"time_s": result.times_s}
    columns |= {name: steps.mean(1) for name, steps in result.predicted.items()}
    for name, steps in result.predicted.items():
        columns |= {f"{name}_{number}": step for number, step in enumerate(steps.T, 1)}
    return pd.DataFrame(columns, dtype=float).round(6)
