import numpy as np
import pandas as pd
import pytest
from probe.known_models import RATE, Drift

import roadsight
from roadsight.recordings.writer import write_video

OWN_MODEL = """
import torch
import roadsight

torch.manual_seed(0)
network = torch.nn.Sequential(
    torch.nn.Conv3d(3, 4, 3), torch.nn.ReLU(), torch.nn.AdaptiveAvgPool3d(1),
    torch.nn.Flatten(), torch.nn.Linear(4, 2),
)
model = roadsight.TorchModel(
    network, frames=6, frame_rate=10, height=24, width=32, layout="NCTHW",
    outputs=["<b>bold</b>", "=sum"],
)
if __name__ == "__main__":
    raise SystemExit("training must not start")
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory, run_cli):
    folder = tmp_path_factory.mktemp("probe")
    (folder / "own.py").write_text(OWN_MODEL)
    for number in range(3):
        frames = Drift().read(20 * number + np.arange(60) / RATE).pixels[:, 0]
        write_video(folder / "clips" / f"{number}.mp4", frames, frame_rate=RATE)
    run = run_cli("probe", "own.py", "clips", "-o", "out", "--windows", 12, cwd=folder)
    assert run.returncode == 0, run.stderr
    assert "Kept 12 windows" in run.stdout
    return folder / "out"


def test_the_tables_have_their_columns(results):
    slopes = pd.read_csv(results / "slopes.csv")
    assert ",".join(slopes.columns) == "output,speed,order,stereo,slope,ci_low,ci_high,r"
    assert len(slopes) == 2 * (5 * 3 + 3)
    assert set(slopes["output"]) == {"<b>bold</b>", "'=sum"}
    assert set(pd.read_csv(results / "responses.csv")["recording"]) == {"0.mp4", "1.mp4", "2.mp4"}
    assert len(pd.read_csv(results / "units.csv")) == 6


def test_the_report_plays_its_stimuli_and_keeps_names_as_text(results, browser):
    page = browser.new_page()
    page.goto((results / "report.html").as_uri())
    text = page.inner_text("main")
    assert "<b>bold</b>: " in text
    assert "Stereo: the model reads one camera." in text
    assert "Receptive fields" in text
    assert page.locator("video").count() >= 6
    assert page.evaluate(
        """Promise.all([...document.querySelectorAll('video')].map(
            video => video.play().then(() => video.videoWidth > 0)
        )).then(playing => playing.every(Boolean))"""
    )
    page.close()


def test_demo_needs_no_data_and_steers_by_optical_flow():
    result = roadsight.probe("demo", windows=8, speeds=[0.5, 2], units=False)
    slopes = result.slopes.query("stereo == 'normal'").set_index(["output", "speed", "order"])
    assert result.verdicts["steer"].rests_on == "optical flow"
    assert 0.2 < slopes.loc[("steer", 0.5, "natural"), "slope"] < 0.8
    assert 0.2 < slopes.loc[("throttle", 0.5, "natural"), "slope"] < 0.8
    assert slopes.loc[("throttle", 2, "natural"), "slope"] > 1.3
    assert result.verdicts["throttle"].r2 > 0.9
