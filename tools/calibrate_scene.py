"""Measure the steady shift that int8 rounding gives the `scene` features, so it can be removed,
and the usual motion cues of a moving car, which photos are given. No ratings are read.

    python tools/calibrate_scene.py ../shared/data/load/clips
"""

import argparse
from pathlib import Path

import numpy as np
from teacher import store_constants

from roadsight.features.scene import layout
from roadsight.features.scene.extractor import Scene
from roadsight.recordings.find import find_media
from roadsight.recordings.video import Video

MOST_STILLNESS = 0.3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clips", type=Path)
    tuned, plain = Scene(device="cpu"), Scene(device="cpu", plain=True)
    paths = find_media(parser.parse_args().clips)[2::5]
    windows = [Video(path).window(tuned.spec, 0)[:, 0] for path in paths]
    rounded, exact = (np.stack(list(map(scene.extract, windows))) for scene in (tuned, plain))
    name = f"int8_shift.{Scene.version}"
    moving = exact[:, Scene.names_of_features().index("pace_stillness")] < MOST_STILLNESS
    store_constants(
        {
            name: layout.fitted_constants().get(name, 0) + (rounded - exact).mean(axis=0),
            "driven": exact[moving][:, tuned.motion_columns].mean(axis=0),
        }
    )


if __name__ == "__main__":
    main()
