"""`roadsight driver`: train, evaluate, run and export driving networks."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import roadsight
from roadsight.cli.options import DeviceOption, OutFile, OutFolder, Seed
from roadsight.cli.output import wrote

Model = Annotated[str, typer.Argument(metavar="MODEL", help="A driving model's file, or demo.")]


def train(
    logs: Annotated[list[Path], typer.Argument(metavar="LOG", help="Driving logs.")],
    out: OutFile,
    minutes: Annotated[
        float | None,
        typer.Option(metavar="M", help="Train for at most this long. 8 unless --epochs is given."),
    ] = None,
    epochs: Annotated[
        float | None,
        typer.Option(metavar="N", help="Passes over the logs. Alone, it makes a run repeatable."),
    ] = None,
    network: Annotated[
        Literal["squeezenet", "early"], typer.Option(help="Ten frames a window, or two.")
    ] = "squeezenet",
    mono: Annotated[bool, typer.Option("--mono", help="Use only the left camera.")] = False,
    mirror: Annotated[bool, typer.Option(help="Also train on mirror images.")] = True,
    frame_rate: Annotated[
        float | None, typer.Option(metavar="HZ", help="Default: the logs' own, at most 30.")
    ] = None,
    seed: Seed = 0,
    device: DeviceOption = "auto",
) -> None:
    """Train a network, and score it on stretches that were held out.

    If a run is stopped, the same command continues it.

    Example: roadsight driver train tub_1 tub_2 -o car.model --minutes 5
    """
    from roadsight.driver.checkpoint import checkpoint_path
    from roadsight.driver.metrics import summarise

    try:
        model = roadsight.train_driver(
            logs,
            out=out,
            minutes=minutes,
            epochs=epochs,
            network=network,
            mono=mono,
            mirror=mirror,
            frame_rate=frame_rate,
            seed=seed,
            device=device,
        )
    except KeyboardInterrupt:
        if checkpoint_path(out).exists():
            typer.echo("A checkpoint is kept; the same command continues from it.", err=True)
        raise
    run = model.training
    typer.echo(f"Trained on {run['samples']:,} samples of {run['windows']:,} windows.")
    if run["held_out"]:
        typer.echo(f"Held out, {summarise(run['held_out'])}")
    wrote(out)


def evaluate(
    model: Model,
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A driving log.")],
    out: OutFolder,
    include_seen: Annotated[
        bool, typer.Option("--include-seen", help="Also score frames that training used.")
    ] = False,
    device: DeviceOption = "auto",
) -> None:
    """Score a network on the parts of a log that it was not trained on.

    Example: roadsight driver evaluate car.model tub_1 -o results
    """
    from roadsight.driver.metrics import summarise

    metrics = roadsight.evaluate_driver(
        model, log, out=out, include_seen=include_seen, device=device
    )
    if left_out := metrics["windows_left_out"]:
        typer.echo(f"Left out {left_out:,} windows that training used.")
    typer.echo(summarise(metrics))
    wrote("metrics.json", "report.html", inside=out)


def predict(
    model: Model,
    recording: Annotated[Path, typer.Argument(metavar="RECORDING", help="A log or a video.")],
    out: OutFile,
    device: DeviceOption = "auto",
) -> None:
    """Write the predicted steer and throttle after every frame.

    Example: roadsight driver predict car.model drive.mp4 -o controls.csv
    """
    rows = roadsight.predict_driver(model, recording, out=out, device=device)
    typer.echo(f"Predicted {len(rows):,} windows.")
    wrote(out)


def export(model: Model, out: OutFile) -> None:
    """Save a network as ONNX, with a TOML file beside it that describes its input.

    Example: roadsight driver export car.model -o car.onnx
    """
    roadsight.export_driver(model, out=out)
    wrote(out, out.with_suffix(".toml"))
