"""The look that all figures share. The colours read in every kind of colour vision."""

from matplotlib.figure import Figure

BLUE, ORANGE, GREEN = "#0072b2", "#d55e00", "#009e73"
INK, SOFT = "#1c2430", "#5a6675"


def open_frames(figure: Figure) -> Figure:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    return figure
