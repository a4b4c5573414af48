"""Each command line, the same work as a call, and its baseline in `baselines.py`."""

from collections.abc import Callable
from typing import NamedTuple

from inputs import Size

import roadsight as r


class Job(NamedTuple):
    line: str
    call: Callable[[], object]
    baseline: str = ""
    cached: bool = False
    """Whether the clips' features are extracted beforehand, so that only the fitting is timed."""
    sized: bool = True


def jobs(size: Size) -> dict[str, Job]:
    out, labels, minutes = {"out": "out"}, ("rated", "rated/clips.csv"), size.tub_s / 60
    rated = " ".join(labels)
    return {
        "demo": Job("demo -o out", lambda: r.demo("out"), sized=False),
        "score": Job(
            "score drive.mp4 -o out", lambda: r.score("drive.mp4", **out), "plain drive.mp4"
        ),
        "score, many files": Job(
            "score fleet --gps day.csv -o out",
            lambda: r.score("fleet", gps="day.csv", **out),
            "plain fleet",
        ),
        "explain": Job(
            "explain drive.mp4 --at 4 -o out",
            lambda: r.explain("drive.mp4", at_s=4, **out),
            "occlusion drive.mp4",
        ),
        "watch": Job("watch live.mp4", lambda: list(r.watch("live.mp4")), "plain live.mp4 cpu 0.5"),
        "clips": Job(
            "clips route.mp4 -o out", lambda: r.clips("route.mp4", **out), "clips route.mp4"
        ),
        "clips --scores": Job(
            "clips drive.mp4 --scores scored --count 10 -o out",
            lambda: r.clips("drive.mp4", scores="scored", count=10, **out),
        ),
        "study create": Job(
            "study create out clips", lambda: r.Study.create("out", "clips"), "blurred_copies clips"
        ),
        "study create --no-blur": Job(
            "study create out clips --no-blur",
            lambda: r.Study.create("out", "clips", blur=False),
            "copies clips",
        ),
        "study add": Job(
            "study add copy fleet", lambda: r.Study("copy").add("fleet"), "blurred_copies fleet"
        ),
        "study exclude": Job("study exclude copy 1", lambda: r.Study("copy").exclude("1")),
        "study erase": Job("study erase copy 1", lambda: r.Study("copy").erase(["1"])),
        "study backup": Job("study backup study -o out", lambda: r.Study("study").backup("out")),
        "study status": Job(
            "study status study",
            lambda: r.Study("study").results().review.reliability,
            "raters votes.csv",
        ),
        "study export": Job(
            "study export study -o out", lambda: r.Study("study").export("out"), "raters votes.csv"
        ),
        "rate": Job(
            "rate votes.csv -o out/r.csv",
            lambda: r.rate("votes.csv", out="out/r.csv"),
            "rate votes.csv",
        ),
        "rate --report": Job(
            "rate votes.csv -o out/r.csv --report out/report.html",
            lambda: r.rate("votes.csv", out="out/r.csv", report="out/report.html"),
            "raters votes.csv",
        ),
        "features": Job(
            "features clips -o out/f.csv",
            lambda: r.extract_features("clips", out="out/f.csv"),
            "plain clips",
        ),
        "train": Job(
            "train clips mu.csv -o out/model",
            lambda: r.train("clips", "mu.csv", out="out/model"),
            "train clips mu.csv",
        ),
        "train, cached": Job(
            f"train {rated} -o out/model", lambda: r.train(*labels, out="out/model"), cached=True
        ),
        "train --from, cached": Job(
            f"train {rated} --from starter -o out/model",
            lambda: r.train(*labels, from_model="starter", out="out/model"),
            cached=True,
        ),
        "evaluate, cached": Job(
            f"evaluate starter {rated} -o out",
            lambda: r.evaluate("starter", *labels, **out),
            cached=True,
        ),
        "compare, cached": Job(
            f"compare {rated} -o out", lambda: r.compare(*labels, **out), cached=True
        ),
        "simulate": Job(
            f"simulate -o out --minutes {minutes}", lambda: r.simulate(minutes=minutes, **out)
        ),
        "driver train": Job(
            "driver train tub -o out/model --epochs 1",
            lambda: r.train_driver("tub", out="out/model", epochs=1),
            "drive tub learn",
        ),
        "driver evaluate": Job(
            "driver evaluate demo tub -o out",
            lambda: r.evaluate_driver("demo", "tub", **out),
            "drive tub",
        ),
        "driver predict": Job(
            "driver predict demo tub -o out/p.csv",
            lambda: r.predict_driver("demo", "tub", out="out/p.csv"),
            "drive tub",
        ),
        "driver drive": Job(
            f"driver drive pilot --minutes {minutes / 2} -o out",
            lambda: r.drive("pilot", minutes=minutes / 2, **out),
        ),
        "driver export": Job(
            "driver export demo -o out/d.onnx",
            lambda: r.export_driver("demo", out="out/d.onnx"),
            sized=False,
        ),
        "probe": Job(
            f"probe demo -o out --windows {size.windows}",
            lambda: r.probe("demo", windows=size.windows, **out),
        ),
    }
