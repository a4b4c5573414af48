"""Times, bands and a model's accuracy, in words that need no background."""

from collections.abc import Mapping
from typing import Any

from roadsight.scoring.summary import BANDS, band_numbers

_HELD_OUT = {"by source": "footage from sources", "by drive": "drives", "by location": "places"}


def clock(seconds: float) -> str:
    """As a player shows it."""
    minutes, second = divmod(int(seconds + 1e-3), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def duration(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    parts = [(hours, "h"), (minute, "min")] if hours else [(minute, "min"), (second, "s")]
    return " ".join(f"{count:,}\N{NBSP}{unit}" for count, unit in parts if count) or "0\N{NBSP}s"


def band_name(percentile: float) -> str:
    return BANDS[int(band_numbers(percentile))].name


def when(window: Mapping[Any, Any]) -> str:
    """The date and time of day, if a clock gave them."""
    for column, whose in (("time_utc", "UTC"), ("time_camera", "by the camera's clock")):
        if (time := str(window.get(column)))[:1].isdigit():
            return f"{time[:19].replace('T', ' ')} {whose}"
    return ""


def accuracy(card: Mapping[str, Any]) -> str:
    """How well the model did on footage that it was not fitted on, and by whose labels."""
    labels = card.get("labels") or "Its labels are the ratings that it was trained on."
    if not (held_out := card.get("out_of_fold")):
        return f"Its accuracy was not measured, as it was fitted on too few drives. {labels}"
    unseen = _HELD_OUT.get(held_out["split"], "clips")
    sentence = (
        f"On {unseen} that it had not seen, it ordered {held_out['pair_accuracy']:.0%} of pairs "
        "of clips as its labels do; chance is 50%."
    )
    doubt = "Expect less from other cameras and roads." * (held_out["split"] != "by source")
    return " ".join(filter(None, [sentence, doubt, labels]))
