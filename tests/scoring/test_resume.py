import resource
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest
from footage import write_street

import roadsight


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    for number in range(10):
        write_street(folder / "in" / f"{number}.mp4", 2 * number, 4)
    roadsight.score(folder / "in", out=folder / "out", report=False)
    return folder / "in", (folder / "out/scores.csv").read_bytes()


def saved_pieces(out):
    """A piece that is scored again is written again."""
    pieces = (path for path in out.glob(".pieces/[!.]*") if b'"load"' in path.read_bytes())
    return {(path.name, path.stat().st_ino, path.stat().st_mtime_ns) for path in pieces}


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_resumes_to_the_same_scores(archive, tmp_path, stop):
    videos, expected = archive
    process = subprocess.Popen(
        [sys.executable, "-m", "roadsight", "score", videos, "-o", tmp_path, "--hop", "2"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not saved_pieces(tmp_path):
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(stop)
    message = process.communicate()[1]
    assert len(message.splitlines()) == (stop == signal.SIGINT)
    assert not (tmp_path / "scores.csv").exists()
    done = saved_pieces(tmp_path)
    roadsight.score(videos, out=tmp_path, report=False)
    assert done and done <= saved_pieces(tmp_path)
    assert (tmp_path / "scores.csv").read_bytes() == expected


def test_only_a_changed_file_or_model_is_rescored(tmp_path):
    videos = [write_street(tmp_path / name, seconds=2) for name in ("a.mp4", "b.mp4")]
    options = {"out": tmp_path / "out", "report": False}
    before = roadsight.score(videos, **options)["load"]
    done = saved_pieces(tmp_path / "out")
    write_street(videos[1], 20, 2)
    after = roadsight.score(videos, **options)["load"]
    assert len(saved_pieces(tmp_path / "out") - done) == 1
    assert (after == before).tolist() == [True, False]

    model = roadsight.LoadModel.load()
    raised = replace(model, head=replace(model.head, bias=model.head.bias + 1))
    shifted = roadsight.score(videos, model=raised, **options)["load"]
    assert shifted.tolist() == pytest.approx(after + 1, abs=2e-3)


def test_a_disk_that_refuses_more_gives_one_line(archive, tmp_path, run_cli):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    result = run_cli("score", archive[0] / "0.mp4", "-o", tmp_path, preexec_fn=limit_files)
    assert result.returncode == 1
    assert result.stderr == f"error: {tmp_path / 'report.html'}: File too large.\n"
    assert not (tmp_path / "scores.csv").exists() and not list(tmp_path.glob(".*partial*"))
