"""Without the torch extra, the main job works and the rest says what to install."""

import subprocess
import sys

import pytest
from footage import write_street

WITHOUT_THE_EXTRA = """
import sys
from importlib.machinery import PathFinder

class Finder(PathFinder):
    @classmethod
    def find_spec(cls, name, *rest):
        absent = "torch timm transformers onnxscript sklearn optuna h5py ray".split()
        return None if name in absent else super().find_spec(name, *rest)

sys.meta_path[sys.meta_path.index(PathFinder)] = Finder
from roadsight import *
from roadsight.cli.main import main
from roadsight.core import devices
devices._has_nvidia_driver = lambda: True
main()
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    write_street(folder / "drive.mp4", 14, 6)
    (folder / "log.h5").touch()
    (folder / "own.py").write_text("import torch")

    def run(line):
        command = [sys.executable, "-c", WITHOUT_THE_EXTRA, *line.split()]
        return subprocess.run(command, capture_output=True, text=True, cwd=folder)

    return run


@pytest.mark.parametrize("line", ["score drive.mp4 -o a", "clips drive.mp4 --count 1 -o b"])
def test_the_main_job_runs_on_the_cpu_beside_an_nvidia_driver(run, line):
    result = run(line)
    assert result.returncode == 0 and "Wrote" in result.stdout, result.stderr


@pytest.mark.parametrize(
    "line",
    [
        "probe demo",
        "driver train drive.mp4",
        "driver predict demo drive.mp4",
        "driver export demo",
        "explain drive.mp4 --at 0 --model demo",
        "explain drive.mp4 --at 0 --model own.py",
        "explain log.h5 --at 0",
        "score drive.mp4 --device cuda",
        "clips drive.mp4 --detector facebook/detr-resnet-50",
        "features drive.mp4 --features c3d",
        "features drive.mp4 --features detections",
        "features drive.mp4 --features resnet18.a1_in1k",
        "train . --regressor svr",
    ],
)
def test_the_rest_gives_the_command_that_installs_it(run, line):
    result = run(f"{line} -o out")
    assert result.returncode == 1 and len(result.stderr.splitlines()) == 1, result.stderr
    assert result.stderr.endswith('pip install "roadsight[torch]"\n')
