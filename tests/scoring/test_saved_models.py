from pathlib import Path

import numpy as np
import pytest

from roadsight import LoadModel

FIXTURE = Path(__file__).parents[1] / "fixtures/load_ridge_v1.safetensors"


def test_a_version_1_model_still_gives_its_load(tmp_path):
    """This pins the `scene` features too: saved models are useless if they drift."""
    tiles = np.random.default_rng(0).integers(0, 255, (1, 1, 1, 18, 32, 3), np.uint8)
    picture = tiles.repeat(14, axis=3).repeat(14, axis=4)
    window = np.concatenate([np.roll(picture, 3 * step, axis=4) for step in range(4)], axis=1)
    model = LoadModel.load(FIXTURE, device="cpu")
    assert model.card["clips"] == 377
    assert model.predict(window)["load"] == pytest.approx(31.7, abs=1)

    model.save(tmp_path / "again")
    assert LoadModel.load(tmp_path / "again", device="cpu").fingerprint == model.fingerprint
