"""`roadsight driver`: train, evaluate, run and export driving networks, and let them drive."""

from pathlib import Path
from typing import Annotated, Any

import typer

import roadsight
from roadsight.cli.options import DeviceOption, FrameRateOption, OutFile, OutFolder, Seed
from roadsight.cli.output import wrote
from roadsight.core import defaults
from roadsight.driver.settings import DRIVEN_MINUTES, PAPER_SIZE, PART_FILE

Model = Annotated[
    str,
    typer.Argument(
        metavar="MODEL",
        help="pilot, demo, a model file, a Donkeycar .tflite, a .py file that sets `model`, or "
        "NAME.onnx with its input declared in NAME.toml.",
    ),
]


def _summarise(metrics: dict[str, Any]) -> str:
    from roadsight.driver.metrics import summarise  # NumPy would slow --help

    return summarise(metrics)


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
        defaults.Architecture, typer.Option(help="Ten frames a window, or two.")
    ] = defaults.NETWORK,
    mono: Annotated[bool, typer.Option("--mono", help="Use only the left camera.")] = False,
    mirror: Annotated[bool, typer.Option(help="Also train on mirror images.")] = True,
    frame_rate: Annotated[
        float | None, typer.Option(metavar="HZ", help="Default: the logs' own, at most 30.")
    ] = None,
    height: Annotated[
        int, typer.Option(metavar="PIXELS", help="Of the network's input.")
    ] = PAPER_SIZE[0],
    width: Annotated[
        int, typer.Option(metavar="PIXELS", help="Of the network's input.")
    ] = PAPER_SIZE[1],
    seed: Seed = defaults.SEED,
    device: DeviceOption = defaults.DEVICE,
) -> None:
    """Train a network, and score it on stretches that were held out.

    If a run is stopped, the same command continues it.

    Example: roadsight driver train tub_1 tub_2 -o car.model --minutes 5
    """
    try:
        model = roadsight.train_driver(**locals())
    except KeyboardInterrupt:
        from roadsight.driver.checkpoint import checkpoint_path

        if checkpoint_path(out).exists():
            typer.echo("A checkpoint is kept; the same command continues from it.", err=True)
        raise
    run = model.training
    typer.echo(f"Trained on {run['samples']:,} samples of {run['windows']:,} windows.")
    if run["held_out"]:
        typer.echo(f"Held out, {_summarise(run['held_out'])}")
    wrote(out)


def evaluate(
    model: Model,
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A driving log.")],
    out: OutFolder,
    include_seen: Annotated[
        bool, typer.Option("--include-seen", help="Also score frames that training used.")
    ] = False,
    device: DeviceOption = defaults.DEVICE,
) -> None:
    """Score a network on the parts of a log that it was not trained on.

    Example: roadsight driver evaluate car.model tub_1 -o results
    """
    metrics = roadsight.evaluate_driver(**locals())
    if left_out := metrics["windows_left_out"]:
        typer.echo(f"Left out {left_out:,} windows that training used.")
    if not metrics["training_known"]:
        typer.echo("This model does not record its training; the scores hold only for a new log.")
    typer.echo(_summarise(metrics))
    wrote("metrics.json", "report.html", inside=out)


def predict(
    model: Model,
    recording: Annotated[Path, typer.Argument(metavar="RECORDING", help="A log or a video.")],
    out: OutFile,
    frame_rate: FrameRateOption = None,
    device: DeviceOption = defaults.DEVICE,
) -> None:
    """Write the predicted steer and throttle after every frame.

    Example: roadsight driver predict car.model drive.mp4 -o controls.csv
    """
    rows = roadsight.predict_driver(model, recording, out=out, frame_rate=frame_rate, device=device)
    typer.echo(f"Predicted {len(rows):,} windows.")
    wrote(out)


def drive(
    model: Model,
    out: OutFolder,
    minutes: Annotated[
        float, typer.Option(metavar="M", help="Length of the drive.")
    ] = DRIVEN_MINUTES,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Which road.")] = defaults.SEED,
    probe: Annotated[
        bool, typer.Option("--probe", help="Drive again with motion and stereo changed.")
    ] = False,
    device: DeviceOption = defaults.DEVICE,
) -> None:
    """Let a network drive a rendered road that it has never seen.

    Example: roadsight driver drive pilot --seed 1 --minutes 2 -o drive
    """
    result = roadsight.drive(**locals())
    typer.echo(result)
    wrote("metrics.json", "report.html", inside=out)


def export(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A network from driver train, pilot or demo.")
    ],
    out: OutFile,
    donkeycar: Annotated[
        bool, typer.Option("--donkeycar", help="Also write a part for Donkeycar's manage.py.")
    ] = False,
) -> None:
    """Save a network as ONNX, with a TOML file beside it that describes its input.

    Example: roadsight driver export car.model -o car.onnx --donkeycar
    """
    roadsight.export_driver(**locals())
    if donkeycar:
        typer.echo(f"The top of {PART_FILE} has the three lines to add to manage.py.")
    wrote(out, out.with_suffix(".toml"), donkeycar and out.with_name(PART_FILE))


COMMANDS = (train, evaluate, predict, drive, export)
