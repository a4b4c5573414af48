import errno

import numpy as np
import pytest

from roadsight import InputError, train
from roadsight.core.model_files import open_model_file, save_model_file
from roadsight.core.storage import atomic_path


def test_a_failed_write_keeps_the_old_file_and_names_it(tmp_path):
    target = tmp_path / "scores.csv"
    target.write_text("old")
    with pytest.raises(OSError, match=r"scores\.csv"), atomic_path(target) as scratch:
        scratch.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_text() == "old"


@pytest.mark.parametrize(
    ("version", "kind", "spoil", "cause"),
    [
        (2, "load", lambda data: data, "newer roadsight"),
        (1, "driver", lambda data: data, "a load model is needed"),
        (1, "load", lambda data: data[:-3], "damaged"),
        (1, "load", lambda data: data[:-1] + b"\x01", "checksum"),
        (1, "load", lambda data: b"\x80\x04pickle", "not a roadsight model"),
    ],
)
def test_unusable_models_are_refused_and_left_alone(tmp_path, version, kind, spoil, cause):
    path = tmp_path / "model"
    save_model_file(path, kind=kind, version=version, details={}, arrays={"a": np.ones(4)})
    data = spoil(path.read_bytes())
    path.write_bytes(data)
    with pytest.raises(InputError, match=cause):
        open_model_file(path, kind="load", newest_version=1)
    assert path.read_bytes() == data


def test_a_model_is_not_saved_over_its_labels(tmp_path):
    labels = tmp_path / "judgements.csv"
    labels.write_text("winner,loser\na,b\n")
    with pytest.raises(InputError, match="part of the input"):
        train(tmp_path, labels, out=labels)
    assert labels.read_text() == "winner,loser\na,b\n"
