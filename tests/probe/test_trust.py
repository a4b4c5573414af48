import pandas as pd
import pytest
from probe.known_models import Cues, Drift, wrap

import roadsight
from roadsight import RoadsightWarning
from roadsight.probing.conditions import FROZEN, REMOVED, REVERSED, SWAPPED, UNCHANGED
from roadsight.probing.verdicts import Verdict, judge, reconcile


class Steering(Cues):
    def __init__(self, cue, gain):
        super().__init__()
        self.cue, self.gain = cue, gain

    def forward(self, video):
        return self.gain * super().forward(video)[self.cue]


def probe(cue, gain, **options):
    model = wrap(Steering(cue, gain), ["steer"])
    return roadsight.probe(model, Drift(logged=True), windows=12, speeds=[2], **options)


def counts(result, name):
    return result.windows.query(f"set in ['{name}', 'both']")["label"].value_counts().to_dict()


def test_a_model_that_is_right_only_on_the_straight_keeps_its_turns_and_gets_a_warning(tmp_path):
    with pytest.warns(RoadsightWarning, match="does not predict the logged steer"):
        result = probe("first", 0.1, out=tmp_path)
    for name in ("selected", "unselected"):
        assert counts(result, name) == {"left": 4, "straight": 4, "right": 4}
    assert abs(pd.read_csv(tmp_path / "verdicts.csv")["r2"].item()) < 0.1
    assert "the model has R² " in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_good_model_has_its_r2_beside_a_verdict_that_both_sets_give():
    result = probe("direction", 1.25)
    verdict = result.verdicts["steer"]
    assert verdict.r2 > 0.95
    assert [one.rests_on for one in (verdict, *verdict.by_set.values())] == ["optical flow"] * 3
    assert f"steer: optical flow (R2 {verdict.r2:.2f}" in repr(result)


@pytest.mark.parametrize(
    ("selected", "unselected", "shared"),
    [
        ("appearance and motion", "optical flow", "inconclusive"),
        ("inconclusive", "optical flow", "inconclusive"),
        ("optical flow and stereo", "optical flow", "optical flow"),
        ("optical flow and stereo", "stereo", "stereo"),
    ],
)
def test_a_verdict_keeps_only_what_both_sets_show(selected, unselected, shared):
    sets = {"selected": selected, "unselected": unselected}
    by_set = {name: Verdict("steer", cue, "Because.") for name, cue in sets.items()}
    verdict = reconcile(by_set["selected"], by_set)
    assert verdict.rests_on == shared
    assert verdict.reason.startswith("The two sets of windows disagree.")
    assert all(f'{name} windows it is "{cue}"' in verdict.reason for name, cue in sets.items())


def test_a_slope_of_one_with_a_moved_mean_is_not_called_no_change():
    fits = {UNCHANGED: (1, 0), FROZEN: (1, 0), REVERSED: (1, 0), SWAPPED: (1, 0)}
    fits[REMOVED] = 0.99, 1.2
    slopes = pd.DataFrame(
        {"output": "steer", **one._asdict(), "slope": slope, "shift": shift}
        for one, (slope, shift) in fits.items()
    )
    slopes = slopes.assign(ci_low=0.9, ci_high=1.1, r=0.98, spread=1.0)
    reason = judge("steer", slopes).reason
    assert "it rises and falls as before; on average it is 1.2 SD higher" in reason
    assert "With the cameras swapped it changes little" in reason
