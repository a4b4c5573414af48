"""Where in the picture a vehicle or a pedestrian raises the load (the paper's Figure 6)."""

from typing import TYPE_CHECKING

import numpy as np

from roadsight.features.detections import DetectionBank, count_weights
from roadsight.load.model import LoadModel
from roadsight.load.ridge import LinearHead

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def weight_maps(model: LoadModel) -> "Figure | None":
    """Only a ridge model on the Detection Bank has such weights."""
    if not (isinstance(model.extractor, DetectionBank) and isinstance(model.head, LinearHead)):
        return None
    from matplotlib.figure import Figure  # slow to import, and most models have no maps

    # Standardised weights: for each object counted, a nearly empty cell would drown the rest.
    maps = count_weights(model.head.weights)
    reach = max(abs(cells).max() for cells in maps.values()) or 1.0
    figure = Figure(figsize=(9, 2.7), layout="constrained")
    for axes, (name, cells) in zip(figure.subplots(1, 2), maps.items(), strict=True):
        image = axes.imshow(cells, cmap="RdBu_r", vmin=-reach, vmax=reach, aspect=9 / 16)
        for (row, column), value in np.ndenumerate(cells):
            ink = "white" if abs(value) > 0.6 * reach else "black"
            axes.text(column, row, f"{value:+.2f}", ha="center", va="center", color=ink)
        axes.set(title=f"{name.capitalize()}s", xticks=[], yticks=[])
    figure.colorbar(image, ax=figure.axes, label="Load for one SD more", shrink=0.8)
    return figure
