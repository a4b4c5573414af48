"""Saying in words how a model drove, and which cues it needs in order to drive."""

from collections.abc import Mapping
from typing import Any

from roadsight.closed_loop.trial import INTERVENTION_S

Measures = Mapping[str, Any]

DRIVES, WORSE, FAILS = "drives", "drives worse", "fails"
GOOD_AUTONOMY, LEAST_AUTONOMY = 0.9, 0.5
_GOOD_SPEED, _LEAST_SPEED = 0.8, 0.5
_LEAST_SECONDS = 30
"""In a shorter drive, the car may meet no obstacle of one kind, and few bends."""


def how_it_drove(own: Measures, seconds: float, has_throttle: bool) -> str:
    if own["autonomy"] < LEAST_AUTONOMY:
        opening = "It cannot drive this road"
    elif own["autonomy"] < GOOD_AUTONOMY:
        opening = "It drives this road only with help"
    else:
        slow = own["share_of_expert_speed"] < _GOOD_SPEED
        opening = f"It drives this road{', but slowly' * slow}"
    sentences = [
        f"{opening}: autonomy {own['autonomy']:.2f} over {seconds:g} s, at "
        f"{own['share_of_expert_speed']:.0%} of the expert's speed.",
        f"It {_faults(own) or 'needed no intervention'}.",
    ]
    if not has_throttle:
        sentences.append("It only steers, so the expert worked the throttle.")
    if seconds < _LEAST_SECONDS:
        sentences.append("So short a drive shows little.")
    return " ".join(sentences)


def outcome(own: Measures, changed: Measures, seconds: float) -> str:
    """Against the unchanged drive. One intervention more is within the luck of a single drive."""
    speed = changed["distance_m"] / max(own["distance_m"], 1.0)
    if changed["autonomy"] < LEAST_AUTONOMY or speed < _LEAST_SPEED:
        return FAILS
    more = changed["interventions"] - own["interventions"]
    is_worse = more > 1 and more * INTERVENTION_S / seconds > 1 - GOOD_AUTONOMY - 1e-9
    return WORSE if is_worse or speed < _GOOD_SPEED else DRIVES


def cues_needed(
    own: Measures, drives: Mapping[str, Measures]
) -> tuple[list[str] | None, list[str]]:
    """The cues without which it fails, or None if that cannot be told; and the findings in words.

    Only a condition that takes a cue away shows a need. One that falsifies the cue can mislead a
    driver that does well without it.
    """
    if own["autonomy"] < LEAST_AUTONOMY:
        return None, [
            "It does not drive with its input unchanged, so changing that cannot show which cues "
            "it needs."
        ]
    needs, findings = [], []
    if "frozen" not in drives:
        findings.append("It reads one frame, so it drives without motion.")
    else:
        findings.append(_without("motion", "on the newest frame alone", drives["frozen"]))
        needs_motion = drives["frozen"]["outcome"] == FAILS
        needs += ["motion"] * needs_motion
        for cue, labels in [
            ("the order of the frames", ["reversed", "shuffled"]),
            ("the true speed of the picture", ["slower", "faster"]),
        ]:
            tried = {label: drives[label] for label in labels if label in drives}
            is_needed = needs_motion and any(one["outcome"] == FAILS for one in tried.values())
            needs += [cue] * is_needed
            findings.append(_falsified(cue, tried, is_needed))
    if "stereo removed" in drives:
        removed, swapped = drives["stereo removed"], drives["stereo swapped"]
        needs += ["stereo"] * (removed["outcome"] == FAILS)
        findings.append(
            f"{_without('stereo', 'with the left picture in both cameras', removed)} "
            f"With the cameras swapped, {_what_happened(swapped)}."
        )
    summary = (
        f"To drive, it needs {_listed(needs)}, as well as the look of the road."
        if needs
        else "To drive, it needs only the look of the road in one still picture."
    )
    if not needs and any(drives[one]["outcome"] != DRIVES for one in _REMOVALS if one in drives):
        summary = "No cue tested is essential to it, but it drives worse without some."
    return needs, [summary, *findings]


_REMOVALS = ("frozen", "stereo removed")


def _without(cue: str, how: str, drive: Measures) -> str:
    opening = {
        FAILS: f"It needs {cue}",
        WORSE: f"It is helped by {cue}",
        DRIVES: f"It does not need {cue}",
    }[drive["outcome"]]
    return f"{opening}: {how}, {_what_happened(drive)}."


def _falsified(cue: str, drives: Mapping[str, Measures], is_needed: bool) -> str:
    if all(one["outcome"] == DRIVES for one in drives.values()):
        opening = f"It does not need {cue}"
    else:
        opening = f"It needs {cue}" if is_needed else f"It is disturbed by a change in {cue}"
    results = [f"{label}, {_what_happened(one)}" for label, one in drives.items()]
    return f"{opening}: {'; '.join(results)}."


def _what_happened(drive: Measures) -> str:
    if drive["ended"]:
        return f"the drive ended {drive['ended']}"
    speed = f"at {drive['share_of_expert_speed']:.0%} of the expert's speed"
    return f"it {_faults(drive) or 'needed no intervention'}, {speed}"


def _faults(drive: Measures) -> str:
    times = {1: "once", 2: "twice"}
    return _listed(
        [
            f"{cause} {times.get(count, f'{count} times')}"
            for cause, count in drive["interventions_by_cause"].items()
            if count
        ]
    )


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
