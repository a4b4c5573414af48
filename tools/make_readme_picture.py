"""Draw docs/demo.jpg from the synthetic street."""

import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import roadsight
from roadsight.core.defaults import HIGH_PERCENTILE
from roadsight.reports.heat import colour_limit, overlay
from roadsight.reports.style import BLUE, ORANGE, open_frames
from roadsight.simulator.street import StreetDrive

with tempfile.TemporaryDirectory() as folder:
    scores = roadsight.demo(folder)
drive, peak_s = StreetDrive(), scores["start_s"][scores["load"].idxmax()]
times_s = [2, 11, peak_s + 1]
frames = drive.read(times_s).pixels[:, 0]
heat = roadsight.explain(drive, at_s=peak_s, exact=True, grid=(14, 10, 15)).map[[15]]
pictures = [*frames, *overlay(frames[-1:], heat, colour_limit(heat))]
titles = [*(f"{time:.0f} s" for time in times_s), "Orange: what causes the load"]

figure = Figure(figsize=(12, 4), layout="constrained")
axes = figure.subplot_mosaic("abcd;eeee")
for name, picture, title in zip("abcd", pictures, titles, strict=True):
    axes[name].imshow(picture)
    axes[name].set_title(title, fontsize=11)
    axes[name].set_axis_off()
colours = np.where(scores["percentile"] >= HIGH_PERCENTILE, ORANGE, BLUE)
axes["e"].bar(scores["start_s"] + 1, scores["load"], width=0.92, color=colours)
axes["e"].set(xlabel="Seconds into a synthetic drive (orange bars: high load)", ylabel="Load")
open_frames(figure).savefig(Path(__file__).parents[1] / "docs/demo.jpg", dpi=110)
