"""How far the starter's load moves when a clip is framed or coded in another way.

The clips are those of the reserved sources.

    python benchmarks/robustness.py
"""

import sys
import tempfile
import warnings
from pathlib import Path

import pandas as pd
from measure import DATA, ffmpeg

import roadsight
from roadsight.study.media import copy_for_browsers

sys.path.append(str(Path(__file__).parents[1] / "tools"))
from demand import read_demand

CHANGES = {
    "in a portrait frame": "-vf pad=iw:2*trunc(iw*8/9):0:2*trunc((oh-ih)/4)",
    "bars on all sides": "-vf pad=iw+160:ih+120:80:60",
    "encoded again": "-crf 28",
    "interlaced coding": "-vf crop=iw:4*trunc(ih/4):0:0 -flags +ildct+ilme",
    "top quarter cut": "-vf crop=iw:2*trunc(ih*3/8):0:ih/4",
    "bottom quarter cut": "-vf crop=iw:2*trunc(ih*3/8):0:0",
    "under a bonnet": "-vf drawbox=0:ih*3/4:iw:ih:0x303848:fill",
    "cut to 4:3": "-vf crop=2*trunc(min(iw\\,ih*4/3)/2):ih",
    "cut to 3:1": "-vf crop=iw:2*trunc(min(ih\\,iw/3)/2)",
    **{f"at {rate} fps": f"-vf fps={rate}" for rate in (4, 3, 2)},
    "played backwards": "-vf reverse",
}


def scores_in(folder: Path) -> pd.DataFrame:
    return roadsight.score(folder).drop_duplicates("video").set_index("video")


def main() -> None:
    warnings.simplefilter("ignore")
    paths = read_demand(DATA / "demand").query("is_clip and reserved")["path"][::2]
    with tempfile.TemporaryDirectory() as scratch:
        folders = {name: Path(scratch, name) for name in ["plain", "blurred", *CHANGES]}
        for folder in folders.values():
            folder.mkdir()
        for path in paths:
            (folders["plain"] / path.name).symlink_to(path.resolve())
            copy_for_browsers(path, folders["blurred"], path.stem, blur=True)
            outputs = [
                ["-preset", "veryfast", "-crf", 18, *options.split(), folders[name] / path.name]
                for name, options in CHANGES.items()
            ]
            ffmpeg("-i", path, *(word for output in outputs for word in output))
        plain, sd = scores_in(folders.pop("plain")), roadsight.LoadModel.load().card["rating_sd"]
        print(f"{len(plain)} clips, of which {sum(plain.status == 'unfamiliar')} are unfamiliar")
        for name, folder in folders.items():
            scores = scores_in(folder)
            shifts = (scores["load"] - plain["load"]).abs() / sd
            marked = (scores["status"] == "unfamiliar").sum()
            print(
                f"{name}: {shifts.mean():.3f} SD, at most {shifts.max():.2f}; {marked} unfamiliar"
            )


if __name__ == "__main__":
    main()
