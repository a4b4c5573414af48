"""The Python API in a real Jupyter kernel, whose event loop is already running."""

import re

import nbformat
import pytest
from footage import write_street
from nbclient import NotebookClient

CELLS = {
    "score": "import roadsight, httpx; scores = roadsight.score('clips'); len(scores)",
    "view": "viewer = roadsight.view(scores); viewer",
    "picture": "httpx.get(viewer.link + 'windows/0/picture').status_code",
    "train": "roadsight.train('clips', 'mu.csv')",
    "explain": "roadsight.explain('clips/9.mp4', at_s=0, grid=(2, 1, 1))",
    "start": "server = roadsight.Study.create('study', 'clips').start(port=0); server",
    "visit": "httpx.get(server.links.raters).status_code",
    "stop": "server.stop(); server",
}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebook")
    for number in range(10):
        write_street(folder / f"clips/{number}.mp4", 2 * number, 2)
    rows = [f"{number},{number}" for number in range(11)]
    (folder / "mu.csv").write_text("\n".join(["item,mu", *rows]))
    book = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS.values())))
    NotebookClient(book, timeout=600, resources={"metadata": {"path": folder}}).execute()
    return {name: cell.outputs for name, cell in zip(CELLS, book.cells, strict=True)}


def shown(cell):
    return next(output.data["text/plain"] for output in cell if "data" in output)


def printed(cell):
    return "".join(output.get("text", "") for output in cell)


def test_progress_needs_no_widgets(outputs):
    assert shown(outputs["score"]) == "10"
    assert "Scoring" in printed(outputs["score"]) and "Warning" not in printed(outputs["score"])


def test_results_show_as_summaries(outputs):
    assert shown(outputs["train"]).startswith("A load model on scene features, fitted to 10 clips.")
    assert shown(outputs["explain"]).startswith("The fast map of load")


def test_a_notice_points_to_the_cell(outputs):
    notice = r"RoadsightWarning: 1 labels have no clip.*\n +roadsight.train"
    assert re.search(notice, printed(outputs["train"]))


def test_a_study_is_served_in_the_background(outputs):
    assert shown(outputs["start"]).startswith("Raters: http://127.0.0.1:")
    assert shown(outputs["visit"]) == "200" and shown(outputs["stop"]) == "Stopped."


def test_the_viewer_shows_a_data_frame_in_its_cell(outputs):
    assert '<iframe src="http://127.0.0.1:' in outputs["view"][0].data["text/html"]
    assert shown(outputs["picture"]) == "200"
