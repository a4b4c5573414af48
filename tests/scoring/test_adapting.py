from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import cv2
import numpy as np
import pandas as pd
import pytest

import roadsight
from roadsight.core.errors import InputError, RoadsightWarning
from roadsight.load.adaptation import Adapter
from roadsight.load.copies import has_look
from roadsight.load.metrics import agreement
from roadsight.load.model import LoadModel
from roadsight.load.ridge import fit_ridge
from roadsight.load.svr import KernelHead


class Colours(roadsight.FrameExtractor):
    config = {"name": "colours"}  # noqa: RUF012

    def __init__(self):
        super().__init__(frames=1, height=16, width=16)

    def encode(self, kind, frames):
        return frames[:, 0, 2::4, 2::4].reshape(len(frames), -1).astype(float)


@pytest.mark.parametrize("tuned_on", [60, 1200])
@pytest.mark.parametrize("given", ["pairs", "ratings"])
def test_adapting_beats_both_the_first_model_and_starting_afresh(given, tuned_on, monkeypatch):
    monkeypatch.setattr("roadsight.load.adaptation.MOST_CLIPS_FOR_TUNING", tuned_on)
    random = np.random.default_rng(0)
    features, usual, own = random.normal(size=(2600, 40)), *random.normal(size=(2, 40))
    head = fit_ridge(features[:500], 25 + features[:500] @ usual)
    first = LoadModel(Colours(), head, None, None, {"rating_sd": np.linalg.norm(usual)})
    truth, judged, tested = features @ (usual + 0.8 * own), slice(500, 600), slice(600, None)
    pairs = np.array([random.choice(100, 2, replace=False) for _ in range(300)])
    swapped = (np.diff(truth[judged][pairs]).ravel() > 0) ^ (random.random(300) < 0.2)
    pairs[swapped] = pairs[swapped, ::-1]
    wins = np.bincount(pairs[:, 0], minlength=100) - np.bincount(pairs[:, 1], minlength=100)
    items = np.arange(100).astype(str)
    clips = pd.DataFrame({"item": items, "mu": wins, "path": [Path(f"{one}.mp4") for one in items]})
    table = pd.DataFrame(pairs.astype(str), columns=["winner", "loser"]).assign(tie=False)
    adapter = Adapter(first, table if given == "pairs" else None, 0)
    heads = adapter.fit(features[judged], clips, Colours()), head, fit_ridge(features[judged], wins)
    adapted, *others = (agreement(truth[tested], one.predict(features[tested]))[3] for one in heads)
    assert adapted > max(others) + 0.01
    assert heads[0].predict(features).mean() == pytest.approx(25, abs=1.5)


def write_photos(folder, count, copies=1):
    random, rows = np.random.default_rng(0), []
    for number in range(count):
        tiles, rating = random.integers(0, 255, (4, 4, 3), np.uint8), random.normal(25, 8)
        for copy in range(copies):
            picture = cv2.resize(tiles, (128 + 32 * copy, 72 + 18 * copy), interpolation=0)
            name = f"{'xyz'[copy]}{number}"
            cv2.imwrite(str(folder / f"{name}.jpg"), picture, [cv2.IMWRITE_JPEG_QUALITY, 90 - copy])
            rows.append((name, rating))
    return pd.DataFrame(rows, columns=["item", "mu"])


def test_copies_share_a_fold_and_are_named(tmp_path):
    ratings = write_photos(tmp_path, 10, copies=3)
    with pytest.warns(RoadsightWarning, match="30 clips are copies.* x0 = y0 = z0"):
        model = roadsight.train(tmp_path, ratings, features=Colours())
    assert model.card["out_of_fold"]["r2"] < 0.2


def test_a_training_clip_is_known_when_both_renamed_and_coded_again(tmp_path):
    ratings = write_photos(tmp_path, 20, copies=2)
    with pytest.warns(RoadsightWarning, match="no label"):
        model = roadsight.train(tmp_path, ratings[:20:2], features=Colours())
        with pytest.raises(InputError, match="10 of 10 clips are training clips"):
            roadsight.evaluate(model, tmp_path, ratings[1:20:2])
    with pytest.warns(RoadsightWarning):
        result = roadsight.evaluate(model, tmp_path, ratings[1::2])
    assert set(result.predictions["item"]) == {f"y{number}" for number in range(10, 20)}


def test_a_look_that_was_saved_is_still_known_unless_it_is_common(tmp_path):
    write_photos(tmp_path, 2)
    photos = [tmp_path / "x0.jpg", tmp_path / "x1.jpg"]
    saved = "fd86d67e257c39194a5c13bd865db77a6423a385483a8fdc6baeccae17d34a61"
    assert has_look(photos, [saved]).tolist() == [True, False]
    assert not has_look(photos, [saved] * 6).any()


def test_any_saved_model_can_be_adapted(tmp_path):
    ratings, path = write_photos(tmp_path, 12), tmp_path / "first.model"
    roadsight.register_extractor("colours", Colours)
    linear = roadsight.train(tmp_path, ratings, features=Colours())
    scaling = linear.head.centre, linear.head.inverse_scale
    bump = KernelHead(*scaling, np.zeros((1, 48)), *map(np.array, ([5.0], 25, 1, 0.02, 0.1)))
    for first in (linear, replace(linear, head=bump)):
        first.save(path)
        adapted = roadsight.train(tmp_path, ratings, from_model=path, out=tmp_path / "second.model")
        again = LoadModel.load(tmp_path / "second.model")
        assert again.fingerprint == adapted.fingerprint != first.fingerprint
        assert "It is another model, adapted to 12 more" in repr(again)
    adapted = replace(
        linear, card=linear.card | {"labels": "They are model-labelled.", "footage": "JAAD"}
    )
    for _ in range(2):
        adapted = roadsight.train(tmp_path, ratings, from_model=adapted)
        assert "model-labelled" in adapted.card["labels"] and adapted.card["footage"] == "JAAD"
    with pytest.raises(InputError, match="keeps that model's features"):
        roadsight.train(tmp_path, ratings, from_model=path, features="detections")


def test_an_adapted_model_is_scored_only_on_clips_that_the_first_never_saw(tmp_path, monkeypatch):
    ratings = write_photos(tmp_path, 40)
    with pytest.warns(RoadsightWarning, match="left out"):
        first = roadsight.train(tmp_path, ratings[:20], features=Colours())
        again = roadsight.train(tmp_path, ratings[:20], from_model=first)
        # The labels go on from the same study, but the model keeps the first one's scale.
        judged = roadsight.evaluate(again, tmp_path, ratings[15:].assign(mu=ratings["mu"] + 5))
    assert again.card["out_of_fold"] is None and "needs 10 clips that are new" in repr(again)
    assert judged.metrics["r2"] is None
    monkeypatch.setattr("roadsight.load.training.agreement", spy := Mock(wraps=agreement))
    roadsight.train(tmp_path, ratings, from_model=first)
    assert sorted(spy.call_args.args[0]) == pytest.approx(sorted(ratings["mu"][20:]))
