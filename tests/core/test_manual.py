"""The manual's examples, against the real command line and the real functions."""

import ast
import inspect
import itertools
import re
import shlex
from functools import reduce
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
import typer
from synthetic_drives import write_drive

import roadsight
from roadsight.cli.main import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
COMMAND_LINE = typer.main.get_command(app)
# The first three train or run a PyTorch network. Other tests run the last two on their own data.
NOT_RUN = {"driver.md", "drive.md", "probe.md", "gps.md", "analyst.md"}


def examples(language):
    for page in PAGES:
        for block in re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S):
            yield page.name, block


def commands():
    for page, block in examples("sh"):
        for line in block.replace("\\\n", " ").splitlines():
            words = shlex.split(line, comments=True)
            for _, group in itertools.groupby(words, {"|", "&&"}.__contains__):
                if (command := list(group))[0] == "roadsight":
                    yield pytest.param(command[1:], id=f"{page}: {shlex.join(command)}")


def parse(words):
    command = COMMAND_LINE
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    command.make_context("roadsight", ["1" if word == "N" else word for word in words])


def bind_calls(code):
    for call in ast.walk(ast.parse(code)):
        name = ast.unparse(call.func) if isinstance(call, ast.Call) else ""
        if re.fullmatch(r"roadsight(\.\w+)+", name):
            function = reduce(getattr, name.split(".")[1:], roadsight)
            inspect.signature(function).bind(*call.args, **{one.arg: 0 for one in call.keywords})


@pytest.mark.parametrize("words", list(commands()))
def test_each_command_parses(words):
    parse(words)


@pytest.mark.parametrize(("page", "code"), list(examples("python")), ids=lambda text: text[:14])
def test_each_call_fits_its_function(page, code):
    compile(code, page, "exec")
    bind_calls(code)


def test_a_wrong_example_would_be_noticed():
    for line, fault in {
        "--hops 2": "--hops",
        "--hop x": "valid",
        "--engine spark": "spark",
    }.items():
        with pytest.raises(Exception, match=fault):
            parse(f"score a -o b {line}".split())
    with pytest.raises(TypeError, match="hop"):
        bind_calls("roadsight.score('a', hop=2)")


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("roadsight.features.registry._registered", {})
    write_drive(tmp_path / "drive.mp4", 2.5, shift_px=lambda time_s: (0, 11 * time_s))
    Path("clips").mkdir()
    for item in range(12):
        noise = np.random.default_rng(item).integers(0, 60, (48, 64, 3), np.uint8)
        cv2.imwrite(f"clips/{item}.png", noise + 15 * item)
    pd.DataFrame({"item": range(12), "mu": range(20, 32)}).to_csv("ratings.csv", index=False)
    pairs = pd.DataFrame(itertools.combinations(range(12), 2), columns=["loser", "winner"])
    pairs.to_csv("judgements.csv", index=False)
    roadsight.Study.create("mystudy", "clips", blur=False)
    roadsight.score("drive.mp4", out="results", report=False)

    names = {"roadsight": roadsight}
    for page, code in examples("python"):
        if page not in NOT_RUN:
            small = code.replace("at_s=12", "at_s=0, exact=True, grid=(2, 1, 1)")
            exec(compile(small.replace("port=8000", "port=0"), page, "exec"), names)
    assert names["scores"]["load"].notna().all() and names["result"].map.ndim == 3
    assert names["event"]["event"] == "score" and names["ratings"]["item"].iloc[0] == "11"
    assert Path("colour.model").is_file()
