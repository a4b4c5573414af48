"""The whole probe, from recordings to a result."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd
import torch

from roadsight.core.defaults import SPEEDS
from roadsight.core.errors import InputError, name_some
from roadsight.core.model import Pixels, VideoModel
from roadsight.core.progress import tracked
from roadsight.probing.battery import Battery
from roadsight.probing.conditions import (
    FROZEN,
    REMOVED,
    REVERSED,
    SHUFFLED,
    SWAPPED,
    UNCHANGED,
    Condition,
    arrange,
    draw_shuffle,
    nearest_speeds,
    plan_conditions,
)
from roadsight.probing.fields import find_unit, receptive_field
from roadsight.probing.layers import Layer, recording
from roadsight.probing.notes import (
    describe_selection,
    explain_not_run,
    list_cautions,
    prediction_cautions,
)
from roadsight.probing.result import ProbeResult
from roadsight.probing.selection import SELECTED, UNSELECTED, Accuracy, select
from roadsight.probing.silencing import silence_groups
from roadsight.probing.slopes import fit_slopes
from roadsight.probing.tracing import find_layers
from roadsight.probing.units import describe_units, units_to_draw
from roadsight.probing.verdicts import judge, reconcile
from roadsight.probing.windows import MIN_WINDOWS, Window, list_windows
from roadsight.probing.wrappers.torch_model import NetworkModel
from roadsight.recordings.base import Recording

MAX_WINDOWS = 20_000


def run_probe(
    model: VideoModel,
    recordings: Sequence[Recording],
    *,
    windows: int,
    speeds: Sequence[float] = SPEEDS,
    interpolate: bool = True,
    units: bool = True,
    fields: Sequence[str] = (),
    seed: int = 0,
    device: str = "cpu",
) -> ProbeResult:
    if not MIN_WINDOWS <= windows <= MAX_WINDOWS:
        raise InputError(f"windows is {windows}; it must be {MIN_WINDOWS} to {MAX_WINDOWS}.")
    conditions, skipped = plan_conditions(model.spec, speeds)
    layers = _layers(model, skipped) if units or fields else []
    for unit in fields if layers else []:
        find_unit(layers, unit)
    if units and layers and REVERSED not in conditions:
        skipped.append("Hidden units: their classes need more than one frame.")
    profiled = layers if units and REVERSED in conditions else []

    rng = np.random.default_rng(seed)
    found = list_windows(model, recordings, windows)
    selection = select(model, recordings, found, windows, rng)
    with recording(profiled) if profiled else nullcontext() as take_units:
        battery = Battery(model, recordings, conditions, rng, interpolate, device, take_units)
        sets = {
            name: battery.run(order, windows, f"Probing {name} windows")
            for name, order in selection.orders.items()
        }
    sets = {name: kept for name, kept in sets.items() if len(kept) >= MIN_WINDOWS}
    if UNSELECTED not in sets:
        raise InputError(
            f"{name_some(one.name for one in recordings)}: a probe needs {MIN_WINDOWS} windows "
            "that are free of damaged and black frames, and too few are."
        )
    responses = np.stack([trial.responses for trial in battery.trials])
    enough = np.isfinite(responses[..., 0]).sum(axis=0) >= MIN_WINDOWS
    ran = [condition for condition, kept in zip(conditions, enough, strict=True) if kept]
    result = _summarise(battery, responses[:, enough], ran, sets, selection.accuracy)
    result.selection = describe_selection(battery, selection, sets)
    result.skipped = skipped + explain_not_run(conditions, ran)
    result.cautions = prediction_cautions(selection, sets.get(SELECTED, []))
    result.cautions += list_cautions(battery, result.windows)

    if battery.unit_sums is not None:
        result.units = describe_units(layers, battery.unit_sums[:, enough], ran)
        result.silencing = silence_groups(model, layers, result.units, battery.sample, rng, device)
        fields = fields or units_to_draw(result.units)
    if layers and isinstance(model, NetworkModel):
        for unit in tracked("Receptive fields", fields):
            if field := receptive_field(model, *find_unit(layers, unit), seed=seed):
                result.fields.append(field)
            else:
                result.skipped.append(f"Receptive field of {unit}: it has no gradient.")
    return result


def _layers(model: VideoModel, skipped: list[str]) -> list[Layer]:
    if not isinstance(model, NetworkModel):
        why = "they need the layers and gradients of a PyTorch module, and this model has none"
    elif any(isinstance(one, torch.jit.ScriptModule) for one in model.network.modules()):
        why = "a TorchScript module hides its layers"
    else:
        try:
            if layers := find_layers(model):
                return layers
            why = "the module shows no convolution or dense layer"
        except RuntimeError as error:
            why = f"the module cannot be run with gradients ({error})"
    skipped.append(f"Hidden units and receptive fields: {why}.")
    return []


def _summarise(
    battery: Battery,
    responses: np.ndarray,
    ran: list[Condition],
    sets: Mapping[str, Sequence[Window]],
    accuracy: Mapping[str, Accuracy],
) -> ProbeResult:
    model, spec, trials = battery.model, battery.model.spec, battery.trials
    windows = pd.DataFrame(
        [
            (one.window.recording, round(one.window.start_s, 6), one.window.label, one.motion_px)
            for one in trials
        ],
        columns=["recording", "start_s", "label", "motion_px"],
    )
    members = pd.DataFrame(
        {name: pd.Series([one.window for one in trials]).isin(kept) for name, kept in sets.items()}
    )
    windows["set"] = members.idxmax(axis=1).mask(members.sum(axis=1) > 1, "both")

    def fitted(rows: np.ndarray) -> pd.DataFrame:
        enough = np.isfinite(responses[rows, :, 0]).sum(axis=0) >= MIN_WINDOWS
        conditions = list(compress(ran, enough))
        span_s = spec.times_s[-1] - spec.times_s[0]
        return fit_slopes(
            responses[rows][:, enough], model.outputs, conditions, windows[rows], span_s
        )

    slopes = fitted(np.ones(len(trials), bool))
    by_set = {name: fitted(members[name].to_numpy()) if len(sets) > 1 else slopes for name in sets}
    verdicts = {}
    for output in model.outputs:
        alone = {name: judge(output, table) for name, table in by_set.items()}
        verdict = reconcile(judge(output, slopes), alone)
        verdicts[output] = replace(verdict, accuracy=accuracy.get(output))
    windows["recording"] = [battery.recordings[number].name for number in windows["recording"]]
    long = windows.drop(columns="motion_px").merge(pd.DataFrame(ran), how="cross")
    long = long.merge(pd.DataFrame({"output": model.outputs}), how="cross")
    long["unchanged"] = np.broadcast_to(responses[:, :1], responses.shape).ravel()
    long["changed"] = responses.ravel()
    long["set"] = long.pop("set")
    return ProbeResult(
        spec=spec,
        slopes=slopes,
        slopes_by_set=pd.concat(
            [one.assign(set=name) for name, one in by_set.items()], ignore_index=True
        ),
        verdicts=verdicts,
        windows=windows,
        responses=long.dropna(subset="changed").reset_index(drop=True),
        selection="",
        examples=_examples(battery, ran),
        skipped=[],
        cautions=[],
    )


def _examples(battery: Battery, ran: list[Condition]) -> dict[Condition, Pixels]:
    clips = battery.example
    shuffle = draw_shuffle(len(clips[1.0]), battery.rng)
    shown = [UNCHANGED, *nearest_speeds(ran), REVERSED, SHUFFLED, FROZEN, SWAPPED, REMOVED]
    examples = {
        one: np.empty_like(clips[1.0]) for one in shown if one in ran and (one.speed or 1) in clips
    }
    for condition, pixels in examples.items():
        arrange(clips, condition, shuffle, pixels)
    return examples
