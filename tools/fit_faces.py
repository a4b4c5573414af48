"""Fit the head that finds faces in close-up, which road footage has too few of to learn from.

Portraits are pasted on roads that are not reserved. They come with Matplotlib and scikit-image:
Grace Hopper (US Navy) and Eileen Collins (NASA), both public domain; a photographer (Lav Varshney,
CC0); and small faces from Labeled Faces in the Wild (Huang et al. 2007), of which half are tested.

    pip install scikit-image && python tools/fit_faces.py ../shared/data/demand
"""

import argparse
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from demand import read_demand
from skimage import data
from sklearn.linear_model import LogisticRegression

from roadsight.core.model_files import save_model_file
from roadsight.features.scene import layout
from roadsight.features.scene.backbones import int8_backbone
from roadsight.privacy.near_objects import FACE_ODDS, FACES_KIND, FACES_PATH, tokens_of
from roadsight.recordings.video import Video

HEIGHT, WIDTH = 270, 480
GRIDS = (layout.SMALL_FRAME, layout.SMALL_FRAME, layout.WHOLE_FRAME)
random = np.random.default_rng(0)

Sample = tuple[np.ndarray, np.ndarray]
"""Each patch's token, and its distance from the face's middle in radii."""


def pasted(portrait: np.ndarray, face: tuple[int, ...], road: np.ndarray, most: float) -> Sample:
    """`face` is the row, column and width of the face. It takes up to `most` of the height."""
    row, column, width = face
    radius = HEIGHT / 2 * np.exp(random.uniform(np.log(0.12), np.log(most)))
    middle, scale = random.uniform(80, (WIDTH - 80, HEIGHT - 80)), 2 * radius / width
    mapping = cv2.getRotationMatrix2D((column, row), random.uniform(-25, 25), scale)
    mapping[:, 2] += middle - (column, row)
    # Skin and light are often far darker than in these portraits.
    levels = (np.atleast_3d(portrait) / 255) ** random.uniform(0.7, 2.5) * random.uniform(0.4, 1.1)
    levels = (levels * random.uniform(0.85, 1.1, 3)).clip(0, 1)
    soft = cv2.GaussianBlur((255 * levels).astype(np.uint8), (0, 0), max(0.1, 0.4 / scale))
    picture = cv2.warpAffine(
        soft, mapping, (WIDTH, HEIGHT), road.copy(), borderMode=cv2.BORDER_TRANSPARENT
    )
    rows, columns = np.indices((HEIGHT, WIDTH))
    away = np.hypot(rows - middle[1], columns - middle[0]) / radius
    way, grid = random.choice([1, -1]), GRIDS[random.integers(len(GRIDS))]
    by_patch = cv2.resize(away[:, ::way], grid[::-1], interpolation=cv2.INTER_AREA)
    return tokens_of(picture[:, ::way], grid, int8_backbone()), by_patch.ravel()


def fit(samples: list[Sample], roads: np.ndarray) -> LogisticRegression:
    faces = np.concatenate([tokens[away < 0.9] for tokens, away in samples])
    rest = np.concatenate([roads, *(tokens[away > 2.2][::6] for tokens, away in samples)])
    is_face = np.arange(len(faces) + len(rest)) < len(faces)
    return LogisticRegression(C=1e-3, max_iter=300).fit(np.vstack([faces, rest]), is_face)


def found(head: LogisticRegression, samples: list[Sample]) -> str:
    odds = [head.decision_function(tokens)[away < 1.2].max(initial=-9) for tokens, away in samples]
    return f"{np.mean(np.greater(odds, FACE_ODDS)):.1%} of {len(samples)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    items = read_demand(parser.parse_args().data)
    roads, reserved = (
        [Video(path).read([0], (HEIGHT, WIDTH)).pixels[0, 0] for path in paths[::3]]
        for _, paths in items.groupby("reserved")["path"]
    )

    def on_a_road(portrait: np.ndarray, face: tuple[int, ...], most: float) -> Sample:
        return pasted(portrait, face, roads[random.integers(len(roads))], most)

    hopper = cv2.imread(f"{matplotlib.get_data_path()}/sample_data/grace_hopper.jpg")[..., ::-1]
    portraits = {
        "Hopper": (hopper, (230, 265, 170)),
        "Collins": (data.astronaut(), (115, 225, 100)),
        "the photographer": (data.camera(), (150, 245, 80)),
    }
    sets = {name: [on_a_road(*one, 0.9) for _ in range(120)] for name, one in portraits.items()}
    crops = (cv2.resize(255 * one, (100, 100)) for one in data.lfw_subset()[:100])
    small = [on_a_road(crop, (50, 50, 100), 0.35) for crop in crops]
    empty = np.concatenate(
        [tokens_of(road, GRIDS[at % 3], int8_backbone())[::2] for at, road in enumerate(roads)]
    )

    def without(name: str) -> LogisticRegression:
        return fit(small[:50] + [one for key in sets if key != name for one in sets[key]], empty)

    for name, samples in sets.items():
        print(f"{name}, held out: {found(without(name), samples)} are found")
    head = without("")
    print(f"small faces, held out: {found(head, small[50:])} are found")
    plain = [(tokens_of(road, GRIDS[0], int8_backbone()), np.zeros(144)) for road in reserved]
    print(f"reserved roads: a face is found in {found(head, plain)}")
    arrays = {"weights": head.coef_[0].astype("f4"), "bias": head.intercept_.astype("f4")}
    save_model_file(FACES_PATH, kind=FACES_KIND, version=1, details={}, arrays=arrays)


if __name__ == "__main__":
    main()
