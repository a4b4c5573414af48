import inspect
import re
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

import roadsight
from roadsight.cli.main import app
from roadsight.core.arguments import as_list

ROOT = Path(__file__).parents[2]
REFERENCE = (ROOT / "docs/reference.md").read_text("utf-8")

CLASSES = [
    *("DriverModel", "LoadModel", "OnnxModel", "TorchModel", "VideoModel", "InputSpec", "Study"),
    *("Extractor", "FrameExtractor", "InputError", "RoadsightError", "RoadsightWarning"),
]
FUNCTIONS = {
    "demo -o out": "demo",
    "score a -o out": "score",
    "view a": "view",
    "explain a --at 1 -o out": "explain",
    "watch a": "watch",
    "clips a -o out": "clips",
    "rate a -o out": "rate",
    "train a -o out": "train",
    "features a -o out": "extract_features",
    "evaluate a b -o out": "evaluate",
    "compare a -o out": "compare",
    "simulate -o out": "simulate",
    "probe a b -o out": "probe",
    "driver train a -o out": "train_driver",
    "driver evaluate a b -o out": "evaluate_driver",
    "driver predict a b -o out": "predict_driver",
    "driver drive a -o out": "drive",
    "driver export a -o out": "export_driver",
}
OTHER_VALUES = {"--device": "cpu", "--engine": "ray", "--strategy": "even", "--method": "online"}
OTHER_VALUES |= {"--regressor": "svr", "--scale": "own", "--split": "drive", "--network": "early"}
OTHER_VALUES |= {"--grid": "3x3x3", "--box": "3x3x3"}


def leaves(command, name):
    for child, below in getattr(command, "commands", {}).items():
        yield from leaves(below, f"{name} {child}")
    if not hasattr(command, "commands"):
        yield name, command


COMMANDS = dict(leaves(typer.main.get_command(app), "roadsight"))


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_an_example_and_a_line_in_the_reference(name):
    assert name in COMMANDS[name].help
    assert f"`{name.removeprefix('roadsight ')}" in REFERENCE


def test_the_public_names_are_these():
    assert sorted(roadsight.__all__) == sorted(
        [*CLASSES, *FUNCTIONS.values(), "register_extractor"]
    )


@pytest.mark.parametrize("name", roadsight.__all__)
def test_each_public_name_loads_and_is_documented(name):
    value = getattr(roadsight, name)
    assert re.search(rf"`{name}\b", REFERENCE)
    if inspect.isclass(value) and issubclass(value, Exception):
        return
    methods = inspect.getmembers(value, inspect.isroutine) if inspect.isclass(value) else []
    for one in [value, *(method for called, method in methods if not called.startswith("_"))]:
        if one is not roadsight.VideoModel:
            described = re.findall(r"^    (\w[\w, ]*):", inspect.getdoc(one), re.M)
            parameters = set(inspect.signature(one).parameters) - {"self"}
            assert set(re.findall(r"\w+", " ".join(described))) == parameters, one


def modules_after(code):
    command = [sys.executable, "-c", f"import sys; {code}; print(*sys.modules)"]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())


def test_help_and_scoring_import_nothing_slow():
    assert not modules_after("import roadsight.cli.main") & {"numpy", "pandas", "av"}
    assert not modules_after("import roadsight.api.score") & {"torch", "sklearn", "matplotlib"}


def test_links_in_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_numpy_numbers_are_taken_and_a_bad_seed_is_named():
    assert type(roadsight.simulate(minutes=np.float32(0.5), seed=np.int64(3)).seed) is int
    with pytest.raises(roadsight.InputError, match="seed must be a whole number"):
        roadsight.train("clips", seed=-1)


@pytest.mark.parametrize("model", ["demo", object()])
def test_the_wrong_kind_of_model_is_named(model):
    with pytest.raises(roadsight.InputError, match="a load model is needed"):
        roadsight.watch("drive.mp4", model=model)


def passed_on(monkeypatch, line, more=()):
    """The function's signature, and the arguments that the command gives it."""
    function = FUNCTIONS[line]
    signature, spy = inspect.signature(getattr(roadsight, function)), Mock(side_effect=EOFError)
    with monkeypatch.context() as patch:
        patch.setattr(roadsight, function, spy, raising=False)
        CliRunner().invoke(app, [*line.split(), *more])
    return signature, signature.bind(*spy.call_args.args, **spy.call_args.kwargs).arguments


@pytest.mark.parametrize("line", FUNCTIONS)
def test_a_command_has_the_defaults_of_its_function(monkeypatch, line):
    signature, arguments = passed_on(monkeypatch, line)
    for name in arguments.keys() - {"out", "recordings"}:
        passed, default = arguments[name], signature.parameters[name].default
        if isinstance(passed, list | dict) and default is not inspect.Parameter.empty:
            assert as_list(passed) == as_list(default), name
        else:
            assert default in (passed, inspect.Parameter.empty), name


@pytest.mark.parametrize("line", FUNCTIONS)
def test_each_option_reaches_the_function(monkeypatch, line):
    usual = passed_on(monkeypatch, line)[1]
    command = next(one for name, one in COMMANDS.items() if f"roadsight {line}".startswith(name))
    for option in command.params:
        flag = option.opts[0]
        if flag.startswith("--") and flag != "--json":
            value = OTHER_VALUES.get(flag, "7")
            switch = option.secondary_opts if option.default is True else [flag]
            more = switch if option.is_flag else [flag, value]
            assert passed_on(monkeypatch, line, more)[1] != usual, flag


def test_no_gps_offset_is_assumed():
    for function in (roadsight.score, roadsight.clips):
        assert inspect.signature(function).parameters["gps_offset_s"].default is None
