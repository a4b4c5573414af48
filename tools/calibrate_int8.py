"""Measure the steady shift that int8 rounding gives the `scene` features, so it can be removed.

Run it after `fit_scene.py`:

    python tools/calibrate_int8.py ../shared/data/load/clips
"""

import argparse
from pathlib import Path

import numpy as np

from roadsight.core.model_files import open_model_file, save_model_file
from roadsight.features.scene import layout
from roadsight.features.scene.extractor import Scene
from roadsight.recordings.find import find_media
from roadsight.recordings.video import Video


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clips", type=Path)
    tuned, plain = Scene(device="cpu"), Scene(device="cpu", plain=True)
    shifts = []
    for path in find_media(parser.parse_args().clips)[2::5]:
        window = Video(path).window(tuned.spec, 0)[:, 0]
        shifts.append(tuned.extract(window) - plain.extract(window))
    path, kind = layout.CONSTANTS_PATH, layout.CONSTANTS_KIND
    details, arrays = open_model_file(path, kind=kind, newest_version=1)
    arrays["int8_shift"] = arrays.get("int8_shift", 0) + np.mean(shifts, axis=0)
    save_model_file(path, kind=kind, version=1, details=details, arrays=arrays)


if __name__ == "__main__":
    main()
