"""Watch and search scored drives in a browser."""

from typing import TYPE_CHECKING

from roadsight.core import defaults
from roadsight.core.arguments import public
from roadsight.core.errors import warn
from roadsight.core.storage import PathLike
from roadsight.recordings.open import Sources
from roadsight.scoring.locate import FootageFinder, MissingFootage
from roadsight.scoring.saved import read_results
from roadsight.tables.reader import TableSource
from roadsight.viewer.app import MOVED, create_app
from roadsight.viewer.server import Viewer

if TYPE_CHECKING:
    from roadsight.load.model import LoadModel


@public
def view(
    results: TableSource,
    *,
    videos: Sources | None = None,
    model: "PathLike | LoadModel | None" = None,
    tiles: str | None = None,
    port: int = 0,
    device: str = defaults.DEVICE,
) -> Viewer:
    """Start the viewer in the background. The result has its `link`, `wait` and `stop`.

    Args:
        results: a folder that `score` wrote, or the data frame that it returned.
        videos: files or folders, if the videos are no longer where they were scored.
        model: the load model that draws "Why". By default the one that scored the results.
        tiles: a map server's address with {z}, {x} and {y}. It learns which areas you look at.
        port: 0 picks a free one.
        device: `auto`, `cpu`, `cuda` or `mps`.
    """
    opened = read_results(results)
    finder = FootageFinder(opened, videos)
    try:
        finder.find(finder.files(opened.windows["video"].iloc[0])[0][0])
    except MissingFootage as error:
        warn(f"{error} {MOVED}")
    return Viewer(
        lambda key: create_app(opened, finder, key=key, model=model, tiles=tiles, device=device),
        port,
    )
