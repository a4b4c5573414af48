"""`roadsight watch`"""

import json
import sys
from collections.abc import Iterable
from typing import Annotated, Any

import typer

import roadsight
from roadsight.cli.options import DeviceOption, FrameRateOption, HopOption, ModelOption
from roadsight.core import defaults

_GAUGE_WIDTH = 30


def watch(
    source: Annotated[
        str, typer.Argument(metavar="SOURCE", help="A camera's number, a URL, a file, or -.")
    ],
    model: ModelOption = defaults.MODEL,
    realtime: Annotated[
        bool, typer.Option("--realtime", help="Replay a file at its own speed.")
    ] = False,
    hop_s: HopOption = defaults.LIVE_HOP_S,
    threshold: Annotated[
        float, typer.Option(help="The percentile that is high load.")
    ] = defaults.HIGH_PERCENTILE,
    hysteresis: Annotated[
        float, typer.Option(help="How far below it a warning ends.")
    ] = defaults.HYSTERESIS,
    stall_s: Annotated[
        float, typer.Option("--stall", metavar="SECONDS", help="Silence that counts as no signal.")
    ] = defaults.STALL_S,
    frame_rate: FrameRateOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="JSON lines even on a terminal.")] = False,
    device: DeviceOption = defaults.DEVICE,
) -> None:
    """Score a camera or stream as it happens. It is not a safety device.

    Example: roadsight watch drive.mp4 --realtime
    """
    events = roadsight.watch(**{key: value for key, value in locals().items() if key != "as_json"})
    if sys.stdout.isatty() and not as_json:
        _show_gauge(events)
    else:
        for event in events:
            typer.echo(json.dumps(event))


def _show_gauge(events: Iterable[dict[str, Any]]) -> None:
    from rich.live import Live
    from rich.text import Text

    colour = "blue"
    with Live(Text("Waiting for 2 s of video"), auto_refresh=False) as live:
        live.refresh()
        for event in events:
            if event["event"] == "high_load":
                colour = "bold dark_orange" if event["state"] == "start" else "blue"
                live.console.print(Text(f"{event['time_s']:7.1f} s  high load {event['state']}s"))
            elif event["event"] == "no_signal":
                live.update(Text(f"No signal: {event['reason']}", "bold"), refresh=True)
            else:
                filled = round((event["percentile"] or 0) / 100 * _GAUGE_WIDTH)
                bar = ("█" * filled).ljust(_GAUGE_WIDTH, "░")
                load = "" if event["load"] is None else f"load {event['load']:.1f}  "
                words = "  ".join(filter(None, map(event.get, ("status", "motion", "why"))))
                line = f"{event['end_s']:7.1f} s  ", (bar, colour), f"  {load}{words}"
                live.update(Text.assemble(*line), refresh=True)
