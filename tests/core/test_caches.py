"""Whatever is downloaded or cached is checked, and made again if it is damaged."""

import hashlib
import selectors
import socket
from dataclasses import replace

import huggingface_hub
import pandas as pd
import pytest
from footage import write_street

import roadsight
from roadsight.features import hub
from roadsight.features.scene.backbones import int8_backbone


@pytest.fixture(autouse=True)
def no_graph_is_loaded():
    int8_backbone.cache_clear()


def test_a_damaged_graph_or_feature_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("ROADSIGHT_CACHE", str(tmp_path / "cache"))
    clip = write_street(tmp_path / "clip.mp4", 20, 2)
    before = roadsight.extract_features(clip)
    entries = [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    assert {path.parts[len(tmp_path.parts) + 1] for path in entries} == {"graphs", "features"}
    for path in entries:
        path.write_bytes(path.read_bytes()[:-400])
    int8_backbone.cache_clear()
    assert roadsight.extract_features(clip).equals(before)


def test_a_cache_that_cannot_be_written_names_its_variable(tmp_path, monkeypatch):
    clip = write_street(tmp_path / "clip.mp4", 20, 2)
    monkeypatch.setenv("ROADSIGHT_CACHE", str(clip / "cache"))
    with pytest.raises(roadsight.RoadsightError, match="Set ROADSIGHT_CACHE"):
        roadsight.score(clip)


@pytest.mark.parametrize("served", [b"right", b"wrong"])
def test_altered_weights_are_fetched_again_at_their_revision(tmp_path, monkeypatch, served):
    file, asked = tmp_path / hub.WEIGHTS, []
    file.write_bytes(b"altered")

    def download(repository, name, **options):
        asked.append(options)
        file.write_bytes(served)
        return str(file)

    pin = hub.Pin("abc", {hub.WEIGHTS: hashlib.sha256(b"right").hexdigest()})
    monkeypatch.setitem(hub.PINS, "a/b", pin)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: str(file))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    with pytest.warns(roadsight.RoadsightWarning, match="damaged or altered"):
        if served == b"right":
            assert hub.hub_file("a/b", hub.WEIGHTS).read_bytes() == b"right"
        else:
            with pytest.raises(roadsight.RoadsightError, match="fails its check"):
                hub.hub_file("a/b", hub.WEIGHTS)
    assert asked == [{"revision": "abc", "force_download": True}]


def test_a_hub_timeout_of_years_is_one_that_a_socket_takes(tmp_path, monkeypatch):
    (tmp_path / "config.json").touch()

    def download(*_, **__):
        with (
            selectors.DefaultSelector() as selector,
            socket.socket(type=socket.SOCK_DGRAM) as ready,
        ):
            selector.register(ready, selectors.EVENT_WRITE)
            selector.select(huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT)
        return str(tmp_path / "config.json")

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert hub.hub_file("a/b", "config.json") == tmp_path / "config.json"


def test_a_model_records_its_weights_and_refuses_others(tmp_path):
    for number in range(10):
        write_street(tmp_path / f"clips/{number}.mp4", 2 * number, 2)
    model = roadsight.train(tmp_path / "clips", pd.DataFrame({"item": range(10), "mu": range(10)}))
    assert model.card["weights"] == {hub.DINOV2: hub.PINS[hub.DINOV2].sha256[hub.WEIGHTS]}
    replace(model, card=model.card | {"weights": {hub.DINOV2: "0"}}).save(tmp_path / "other")
    with pytest.raises(roadsight.InputError, match="not those it was fitted with"):
        roadsight.LoadModel.load(tmp_path / "other")
