import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.svm import SVR

import roadsight
from roadsight.api.study import Study
from roadsight.core.errors import InputError, RoadsightWarning
from roadsight.features.detector import Detections, Detector
from roadsight.features.frames import FrameExtractor
from roadsight.features.registry import choose_extractor, register_extractor
from roadsight.load.model import LoadModel
from roadsight.load.svr import squared_distances
from roadsight.load.svr_tuning import CrossValidation
from roadsight.recordings.writer import write_video
from roadsight.reports.weight_maps import weight_maps
from roadsight.study.app import create_app
from roadsight.study.database import Database
from roadsight.study.server import links

FIXTURE = Path(__file__).parents[1] / "fixtures" / "load_svr_v1.safetensors"


class Colour(FrameExtractor):
    def __init__(self, channels=3):
        super().__init__(frames=1, height=16, width=16)
        self.channels, self.calls = channels, 0

    @property
    def config(self):
        return {"name": "colour", "channels": self.channels}

    def encode(self, kind, frames):
        self.calls += 1
        return frames.mean(axis=(1, 2, 3))[:, -self.channels :]


register_extractor("colour", Colour)


def make_clips(folder, count, seed):
    """Stills whose rating rises with red and is lowest at middling green."""
    folder.mkdir()
    colours = np.random.default_rng(seed).integers(0, 256, (count, 3))
    items = [f"{folder.name}{number:02d}" for number in range(count)]
    for item, colour in zip(items, colours, strict=True):
        cv2.imwrite(folder / f"{item}.png", np.full((16, 16, 3), colour[::-1], np.uint8))
    drives = [f"{folder.name}{number // 3}" for number in range(count)]
    pd.DataFrame({"clip": items, "drive": drives}).to_csv(folder / "clips.csv", index=False)
    ratings = 15 + colours[:, 0] / 20 + ((colours[:, 1] - 128) / 45) ** 2
    return folder, pd.DataFrame({"item": items, "mu": ratings})


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    return make_clips(tmp_path_factory.mktemp("sets") / "known", 60, 0)


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    return make_clips(tmp_path_factory.mktemp("sets") / "fresh", 30, 1)


@pytest.fixture(scope="module")
def model(known):
    return roadsight.train(*known, features=Colour(), regressor="svr", trials=20)


def test_reused_distances_predict_as_scikit_learn_does():
    random = np.random.default_rng(0)
    features, ratings = random.normal(size=(90, 40)), random.normal(25, 5, 90)
    folds = list(KFold(3).split(features))
    validation = CrossValidation(squared_distances(features, features), ratings, folds, 0.3)
    for c, gamma in [(0.5, 0.1), (200.0, 0.002)]:
        plain = cross_val_predict(SVR(C=c, gamma=gamma, epsilon=0.3), features, ratings, cv=folds)
        np.testing.assert_allclose(validation.predictions(c, gamma), plain, atol=1e-6)


def test_a_saved_svr_predicts_as_scikit_learn_does(model, known, tmp_path):
    model.save(tmp_path / "model")
    head = LoadModel.load(tmp_path / "model").head
    features = roadsight.extract_features(known[0], features="colour").iloc[:, 1:].to_numpy(float)
    z = (features - features.mean(axis=0)) / features.std(axis=0)
    plain = SVR(C=float(head.c), gamma=float(head.gamma), epsilon=float(head.epsilon))
    expected = plain.fit(z, known[1]["mu"]).predict(z)
    # The solver stops within 1e-3 of the optimum, by a path that rounding can change.
    np.testing.assert_allclose(head.predict(features), expected, atol=3e-3)


def test_the_first_svr_format_still_opens():
    loads = LoadModel.load(FIXTURE).head.predict(np.array([[40.0, 128, 128], [200, 128, 128]]))
    assert loads == pytest.approx([17, 25], abs=1)


def test_evaluation_on_new_clips(model, fresh, tmp_path, browser):
    result = roadsight.evaluate(model, *fresh, out=tmp_path)
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    for name in ("r2", "pearson", "kendall_tau", "pair_accuracy"):
        assert (
            0.7 < metrics[f"{name}_interval"][0] <= metrics[name] <= metrics[f"{name}_interval"][1]
        )
    assert metrics["caveats"] == []
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") > 6
    worst = result.predictions.sort_values("miss")["item"].iloc[0]
    assert worst in page.inner_text("main")


def test_training_clips_are_recognised_when_renamed_or_re_encoded(model, known, fresh, tmp_path):
    with pytest.raises(InputError, match="60 of 60 clips are training clips"):
        roadsight.evaluate(model, *known)
    with pytest.warns(RoadsightWarning, match="show fit"):
        roadsight.evaluate(model, *known, allow_training_clips=True)
    mixed = shutil.copytree(fresh[0], tmp_path / "mixed")
    shutil.copy(known[0] / "known00.png", mixed / "renamed.png")
    cv2.imwrite(mixed / "known01.jpg", cv2.imread(known[0] / "known01.png"))
    labels = pd.concat([fresh[1], known[1][1:2], pd.DataFrame({"item": ["renamed"], "mu": [20]})])
    with pytest.warns(RoadsightWarning, match=r"2 of 32 .* \(known01, renamed\) and are left out"):
        assert roadsight.evaluate(model, mixed, labels).metrics["clips"] == 30


def test_a_separate_study_has_no_r2_and_is_compared_with_raters(model, fresh, tmp_path):
    random, ratings = np.random.default_rng(0), fresh[1]
    pairs = np.array([random.choice(30, 2, replace=False) for _ in range(400)])
    felt = ratings["mu"].to_numpy()[pairs] + random.normal(0, 4, pairs.shape)
    ordered = ratings["item"].to_numpy()[np.take_along_axis(pairs, np.argsort(-felt), 1)]
    judgements = pd.DataFrame(ordered, columns=["winner", "loser"]).assign(rater=list("abcd") * 100)
    metrics = roadsight.evaluate(model, fresh[0], judgements, out=tmp_path).metrics
    assert metrics["r2"] is None
    assert "own scale" in (tmp_path / "report.html").read_text()
    assert 0.6 < metrics["rater_agreement_left_out"] < metrics["rater_agreement"] < 0.9
    assert metrics["judgement_accuracy"] == pytest.approx(0.77, abs=0.07)
    rescaled = ratings.assign(mu=ratings["mu"] / 10)
    assert roadsight.evaluate(model, fresh[0], rescaled).metrics["scale"] == "own"
    assert roadsight.evaluate(model, fresh[0], rescaled, scale="same").metrics["r2"] < 0


@pytest.mark.filterwarnings("ignore:.*labels have no clip")
def test_the_model_and_the_raters_meet_the_same_judgements(model, fresh, tmp_path):
    """Raters agree on the test clips, and contradict each other on all the rest."""
    best_first = fresh[1].sort_values("mu", ascending=False)["item"].tolist()
    tested = [(best_first[n], best_first[n + 15], who) for n in range(15) for who in "abc"]
    others = [(item, "absent", "a") for item in best_first]
    others += [("absent", item, "b") for item in best_first]
    judgements = pd.DataFrame(tested + others, columns=["winner", "loser", "rater"])
    result = roadsight.evaluate(model, fresh[0], judgements, out=tmp_path)
    assert result.metrics["judgements"] == result.raters["judgements"].sum() == 45
    assert result.metrics["rater_agreement_left_out"] == 1
    predicted = result.predictions.set_index("item")["predicted"]
    hits = [predicted[winner] > predicted[loser] for winner, loser, _ in tested]
    assert result.metrics["judgement_accuracy"] == pytest.approx(np.mean(hits), abs=1e-4)
    assert "the same 45 judgements" in (tmp_path / "report.html").read_text("utf-8")


def test_the_worst_misses_can_be_played(model, tmp_path, browser):
    for number in range(5):
        frames = [np.full((38, 66, 3), (50 * number, 9 * at, 0), np.uint8) for at in range(20)]
        write_video(tmp_path / f"clips/{number}.mp4", frames, frame_rate=20)
    ratings = pd.DataFrame({"item": range(5), "mu": [30, 20, 28, 22, 26]})
    roadsight.evaluate(model, tmp_path / "clips", ratings, out=tmp_path / "out")
    with browser.new_page() as page:
        page.goto((tmp_path / "out/report.html").as_uri())
        assert page.locator("video[controls]").count() == 5
        played = "async (video) => (await video.play(), video.duration)"
        assert page.locator("video").first.evaluate(played) == pytest.approx(1, abs=0.11)


def test_compare_ranks_recipes_on_folds_of_whole_drives(known, tmp_path):
    features, regressors = ["colour", "colour:channels=1"], ["ridge", "svr"]
    result = roadsight.compare(
        *known, features=features, regressors=regressors, folds=3, trials=12, out=tmp_path
    )
    table = pd.read_csv(tmp_path / "comparison.csv")
    assert table.loc[:1, ["features", "regressor"]].to_numpy().tolist() == [
        ["colour", "svr"],
        ["colour", "ridge"],
    ]
    assert (table["r2"][2:] < 0.1).all()
    assert (table["behind_low"][1:] > 0).all()
    assert set(result.predictions.groupby(np.arange(60) // 3)["fold"].nunique()) == {1}


@pytest.mark.filterwarnings("ignore:Clips of one drive")
def test_tuning_never_sees_the_test_ratings(known):
    def predictions(ratings):
        options = {"features": "colour", "regressors": ["ridge", "svr"], "trials": 12}
        return roadsight.compare(known[0], ratings, split="paper", **options).predictions

    first = predictions(known[1])
    tested = known[1]["item"].isin(first["item"])
    second = predictions(known[1].assign(mu=known[1]["mu"].where(~tested, -known[1]["mu"])))
    assert first.drop(columns="mu").equals(second.drop(columns="mu"))


def test_weight_maps_point_at_the_cell_that_matters(known, tmp_path, monkeypatch):
    def detect(self, frames, threshold):
        people = [frame[0, 0, 0] // 30 for frame in frames]
        return [
            Detections(np.ones(n, int), np.ones(n), np.tile([0.9, 0.6], (n, 1))) for n in people
        ]

    monkeypatch.setattr(Detector, "detect", detect)
    model = roadsight.train(*known, features="detections:height=16,width=16", out=tmp_path / "m")
    assert model.card["regressor"] == "ridge"
    pedestrians = weight_maps(model).axes[1].images[0].get_array()
    assert np.argwhere(pedestrians > 0).tolist() == [[2, 3]]
    assert cv2.imread(tmp_path / "m.weights.png") is not None


def test_a_study_brings_its_clips_drives_and_labels(fresh, tmp_path):
    with pytest.raises(InputError, match="not a study"):
        roadsight.train(fresh[0], features="colour")
    study = Study.create(tmp_path / "study", fresh[0], pairs_per_rater=80)
    with Database(study.folder) as database:
        items = dict(map(tuple, database.rows("SELECT alias, item FROM clips")))
    rating = fresh[1].set_index("item")["mu"]
    link, token = links(study.folder, "").raters, "a" * 32
    with TestClient(create_app(study.folder)) as client:
        state = client.post(link + "join", json={"token": token, "consent": True, "licence": True})
        while (state := state.json())["stage"] == "judging":
            offer = state["offers"][0]
            left, right = (rating[items[offer[side]]] for side in ("left", "right"))
            vote = {"offer": offer["id"], "choice": "left" if left > right else "right"}
            state = client.post(link + "vote", json={"token": token, "response_s": 3, **vote})
    card = roadsight.train(study.folder, features="colour").card
    assert (card["clips"], card["groups"]) == (30, 10)
    assert card["out_of_fold"]["pair_accuracy"] > 0.65


def test_an_interrupted_extraction_resumes(tmp_path):
    class Interrupted(Colour):
        def encode(self, kind, frames):
            if self.calls == 4:
                raise KeyboardInterrupt
            return super().encode(kind, frames)

    folder, _ = make_clips(tmp_path / "clips", 10, 7)
    with pytest.raises(KeyboardInterrupt):
        roadsight.extract_features(folder, features=Interrupted())
    resumed = Colour()
    table = roadsight.extract_features(folder, features=resumed, out=tmp_path / "table.parquet")
    assert resumed.calls == 6
    assert pd.read_parquet(tmp_path / "table.parquet").equals(table)


def test_unusable_labels_are_explained(model, fresh):
    folder, ratings = fresh
    with pytest.raises(InputError, match="same rating"):
        roadsight.evaluate(model, folder, ratings.assign(mu=1))
    with (
        pytest.warns(RoadsightWarning, match="27 clips have no label"),
        pytest.raises(InputError, match="only 3 clips"),
    ):
        roadsight.compare(folder, ratings[:3], features="colour")


@pytest.mark.parametrize(
    ("features", "options", "message"),
    [
        ("detections:frame=3", {}, "no setting 'frame'"),
        ("detections:threshold=high", {}, "detections"),
        ("detections:frames", {}, "name=value"),
        ("scene", {"weights": "c3d.pickle"}, "only c3d and timm"),
    ],
)
def test_bad_settings_are_named(features, options, message):
    with pytest.raises(InputError, match=message):
        choose_extractor(features, **options)


def test_the_commands_run_with_a_real_backbone(known, fresh, tmp_path, run_cli):
    for folder, ratings in (known, fresh):
        ratings.to_csv(tmp_path / f"{folder.name}.csv", index=False)
    recipe = ["--features", "resnet18.a1_in1k:height=32,frames=1", "--regressor", "svr"]
    model = tmp_path / "model"
    trained = run_cli(
        "train", known[0], tmp_path / "known.csv", *recipe, "--trials", 5, "-o", model
    )
    assert trained.returncode == 0, trained.stderr
    tested = run_cli("evaluate", model, fresh[0], tmp_path / "fresh.csv", "-o", tmp_path)
    assert "pair_accuracy" in tested.stdout
    assert json.loads((tmp_path / "metrics.json").read_text())["pearson"] > 0.5
