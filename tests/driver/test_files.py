import gzip
from pathlib import Path

import numpy as np
import pytest

from roadsight.core.errors import InputError
from roadsight.driver.checkpoint import Progress, open_checkpoint
from roadsight.driver.model import DriverModel

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_a_version_1_model_opens(tmp_path):
    """Its weights are zero, so it compresses, and it predicts its stored centre."""
    data = gzip.decompress((FIXTURES / "driver_v1.safetensors.gz").read_bytes())
    (tmp_path / "model").write_bytes(data)
    model = DriverModel.load(tmp_path / "model", device="cpu")
    assert (model.spec.cameras, model.spec.duration_s, model.seen.tolist()) == (1, 1.0, [7])
    predicted = model.predict(np.zeros((1, 10, 1, 94, 168, 3), np.uint8))
    assert predicted["throttle"].tolist() == [list(range(10, 20))]
    with pytest.raises(InputError, match="reads windows of shape"):
        model.predict(np.zeros((1, 10, 2, 94, 168, 3), np.uint8))


def test_a_version_1_checkpoint_opens_and_is_no_model():
    progress, parts = open_checkpoint(FIXTURES / "driver_v1.checkpoint", "run")
    assert progress == Progress(steps=3, seconds=1.5, checks=1, best_loss=0.25, best_step=2)
    assert parts["optimiser"]["muon.0"].tolist() == [1, 1]
    with pytest.raises(InputError, match="this is a driver checkpoint"):
        DriverModel.load(FIXTURES / "driver_v1.checkpoint")


def test_a_command_ends_without_a_word_from_its_libraries(tmp_path, run_cli):
    run = run_cli("driver", "export", "demo", "-o", tmp_path / "demo.onnx")
    assert (run.returncode, run.stderr) == (0, "")
